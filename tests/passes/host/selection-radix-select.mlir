// Radix select reads the whole row, so no bound from a sample is tallied.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=radix-select}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=radix-select}'

func.func @kth(%src: !hist.tile<1x5200xui8>) -> !hist.tile<1x1xui8> {
  %k = arith.constant 2000 : index
  %value = hist.kth_value %src, %k : (!hist.tile<1x5200xui8>, index) -> !hist.tile<1x1xui8>
  func.return %value : !hist.tile<1x1xui8>
}

// CHECK-NOT:  @tally
// CHECK:      func.call @narrow
// CHECK-NOT:  @tally
