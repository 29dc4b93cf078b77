// A signed key has its sign bit flipped, so -128 is in the first bin and 127 in the last.
//
// RUN: EXECUTE --target scalar -126,127,-128,-126 | EXPECT
// CHECK: 1 1{{( 3)+}} 4

func.func @histogram_signed(%src: !hist.tile<1x4xsi8>) -> !hist.tile<1x256xui32> {
  %counts = hist.histogram %src byte 0
      : (!hist.tile<1x4xsi8>) -> !hist.tile<1x256xui32>
  func.return %counts : !hist.tile<1x256xui32>
}
