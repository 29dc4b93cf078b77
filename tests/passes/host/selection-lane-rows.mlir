// Each row takes a lane, even if there are too few rows to fill the lanes.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=lane-rows}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=lane-rows}'

func.func @order(%src: !hist.tile<1x100xui8>) -> !hist.tile<1x100xsi64> {
  %indices = hist.argsort %src : (!hist.tile<1x100xui8>) -> !hist.tile<1x100xsi64>
  func.return %indices : !hist.tile<1x100xsi64>
}

// CHECK:      func.call @sort_stretches
// CHECK:      func.func private @sort_stretches
// CHECK:      arith.minui {{.*}} : vector<16xi32>
