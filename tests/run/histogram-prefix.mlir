// The prefix is all the bytes above the counted one. Two keys miss it by one byte each.
//
// RUN: EXECUTE --target ascend 0x123401ff,0x12350100,0x13340100,0x12340300,0x12340100 0x1234 | EXPECT
// CHECK: 0 2 2{{( 3)+}}

func.func @histogram_prefix(%src: !hist.tile<1x5xui32>, %prefix: !hist.tile<1x1xui16>) -> !hist.tile<1x256xui32> {
  %counts = hist.histogram %src byte 1 prefix %prefix
      : (!hist.tile<1x5xui32>, !hist.tile<1x1xui16>) -> !hist.tile<1x256xui32>
  func.return %counts : !hist.tile<1x256xui32>
}
