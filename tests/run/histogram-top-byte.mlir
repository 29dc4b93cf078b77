// Counts are cumulative, and each row has its own. Every target takes this.
//
// RUN: EXECUTE '0x0000,0x01ff,0x0100,0x0307;0x0200,0x0200,0x0200,0xff00' | EXPECT
// CHECK:       1 3 3{{( 4)+}}
// CHECK-NEXT:  0 0{{( 3)+}} 4

func.func @histogram_top_byte(%src: !hist.tile<2x4xui16>) -> !hist.tile<2x256xui32> {
  %counts = hist.histogram %src byte 1
      : (!hist.tile<2x4xui16>) -> !hist.tile<2x256xui32>
  func.return %counts : !hist.tile<2x256xui32>
}
