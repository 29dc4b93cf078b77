// Row 0 keeps the keys with high byte 0x12, and row 1 those with 0x34.
//
// RUN: EXECUTE --target linx '0x1200,0x3401,0x1202,0x1202;0x1200,0x3401,0x1202,0x1202' 0x12,0x34 | EXPECT
// CHECK:       1 1{{( 3)+}}
// CHECK-NEXT:  0{{( 1)+}}

func.func @histogram_filtered(%src: !hist.tile<2x4xui16>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32> {
  %counts = hist.histogram %src, %idx byte 0
      : (!hist.tile<2x4xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>
  func.return %counts : !hist.tile<2x256xui32>
}
