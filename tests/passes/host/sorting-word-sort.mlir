// Even bytes travel in words with their indices, and go through the network.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=word-sort}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=word-sort}'

func.func @order(%src: !hist.tile<1x100xui8>) -> !hist.tile<1x100xsi64> {
  %indices = hist.argsort %src : (!hist.tile<1x100xui8>) -> !hist.tile<1x100xsi64>
  func.return %indices : !hist.tile<1x100xsi64>
}

// CHECK:      func.func @order
// CHECK-NOT:  @by_digit
// CHECK:      func.call @sort_words
// CHECK:      func.call @sort_whole
