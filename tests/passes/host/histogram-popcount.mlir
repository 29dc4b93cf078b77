// The row is long enough for a round, and ends within a block.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512-gfni kernel=popcount}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx512-gfni kernel=popcount}'

func.func @popcount(%src: !hist.tile<1x1100xui8>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 0 : (!hist.tile<1x1100xui8>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}

// CHECK:     func.call @count_by_popcount
// CHECK-NOT: func.call @count_in
// CHECK:     func.func private @count_by_popcount
// CHECK:     vec.rotate
// CHECK:     avx.vpternlogq
// CHECK:     avx.vgf2p8affineqb
