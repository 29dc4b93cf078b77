// Only the start of each row is counted, which may be nothing.
//
// RUN: EXECUTE --target host '0,1,2;0,1,2;0,1,2' 2,0,3 | EXPECT
// CHECK:       1{{( 2)+}}
// CHECK-NEXT:  0{{( 0)+}}
// CHECK-NEXT:  1 2{{( 3)+}}

func.func @histogram_lengths(%src: !hist.tile<3x3xui8>, %lengths: !hist.tile<3x1xui32>) -> !hist.tile<3x256xui32> {
  %counts = hist.histogram %src byte 0 lengths %lengths
      : (!hist.tile<3x3xui8>, !hist.tile<3x1xui32>) -> !hist.tile<3x256xui32>
  func.return %counts : !hist.tile<3x256xui32>
}
