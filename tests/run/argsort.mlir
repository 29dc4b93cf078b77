// Both bytes decide, and equal keys keep their order.
//
// RUN: EXECUTE --target scalar 0x0201,0x0102,0x0201,0x0101 | EXPECT
// CHECK: 3 1 0 2

func.func @argsort(%src: !hist.tile<1x4xui16>) -> !hist.tile<1x4xsi64> {
  %order = hist.argsort %src
      : (!hist.tile<1x4xui16>) -> !hist.tile<1x4xsi64>
  func.return %order : !hist.tile<1x4xsi64>
}
