// Strays are taken out and merged back, however many there are.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=nearly-sorted}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=nearly-sorted}'

func.func @order(%src: !hist.tile<1x100xsi16>) -> !hist.tile<1x100xsi64> {
  %indices = hist.argsort %src : (!hist.tile<1x100xsi16>) -> !hist.tile<1x100xsi64>
  func.return %indices : !hist.tile<1x100xsi64>
}

// CHECK:      func.func @order
// CHECK-NOT:  @by_digit
// CHECK:      %strays{{.*}} = arith.addi
// CHECK:      func.call @sort_words
