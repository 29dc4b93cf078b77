// The 9s lie outside the valid region. Result rows beyond it are padded.
//
// RUN: EXECUTE --target scalar '1,1,9;9,9,9' | EXPECT
// CHECK:       0{{( 2)+}}
// CHECK-NEXT:  255{{( 255)+}}

func.func @histogram_valid_region(%src: !hist.tile<2x3xui8, valid = [1, 2]>) -> !hist.tile<2x256xui8> {
  %counts = hist.histogram %src byte 0 pad max
      : (!hist.tile<2x3xui8, valid = [1, 2]>) -> !hist.tile<2x256xui8>
  func.return %counts : !hist.tile<2x256xui8>
}
