// A row is sampled though it is short, and though few elements are wanted.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=sampling}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=sampling}'

func.func @kth(%src: !hist.tile<2x300xui8>) -> !hist.tile<2x1xui8> {
  %k = arith.constant 3 : index
  %value = hist.kth_value %src, %k : (!hist.tile<2x300xui8>, index) -> !hist.tile<2x1xui8>
  func.return %value : !hist.tile<2x1xui8>
}

// CHECK-NOT:  @shortlist
// CHECK:      func.call @gather_range
// CHECK:      func.call @tally
