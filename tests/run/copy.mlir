// A copy keeps the sign of a zero.
//
// RUN: EXECUTE --target scalar -0.0,inf,1.5 | EXPECT
// CHECK: -0.0 inf 1.5

func.func @copy(%src: !hist.tile<1x3xf16>) -> !hist.tile<1x3xf16> {
  %copy = hist.copy %src
      : (!hist.tile<1x3xf16>) -> !hist.tile<1x3xf16>
  func.return %copy : !hist.tile<1x3xf16>
}
