// RUN: tilehist-opt %s -p canonicalize | filecheck %s
// RUN: tilehist check %s -p canonicalize --target scalar

!keys = !hist.tile<2x9xui8>

// CHECK: %exact = hist.histogram %src byte 0 :
// CHECK-NEXT: %roomy = hist.histogram %src byte 0 pad max :
func.func @pads(%src: !keys) -> (!hist.tile<2x256xui32>, !hist.tile<3x256xui32>) {
  %exact = hist.histogram %src byte 0 pad max : (!keys) -> !hist.tile<2x256xui32>
  %roomy = hist.histogram %src byte 0 pad max : (!keys) -> !hist.tile<3x256xui32>
  func.return %exact, %roomy : !hist.tile<2x256xui32>, !hist.tile<3x256xui32>
}
