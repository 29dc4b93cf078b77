// The network finds a bound among the lanes' best keys, and no sample is taken.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=lane-maxima}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=lane-maxima}'

func.func @kth(%src: !hist.tile<2x300xsi16>) -> !hist.tile<2x1xsi16> {
  %k = arith.constant 40 : index
  %value = hist.kth_value %src, %k : (!hist.tile<2x300xsi16>, index) -> !hist.tile<2x1xsi16>
  func.return %value : !hist.tile<2x1xsi16>
}

// CHECK-NOT:  @threshold
// CHECK:      func.call @shortlist
// CHECK-NOT:  @threshold
// CHECK:      func.call @sort_whole
// CHECK-NOT:  @threshold
