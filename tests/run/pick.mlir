// The second element whose key is 0x8000. That key stands for both zeros.
//
// RUN: EXECUTE --target scalar 1,0.0,2,-0.0,0.0 0x8000 2 | EXPECT
// CHECK: -0.0

func.func @pick(%src: !hist.tile<1x5xf16>, %key: !hist.tile<1x1xui64>, %nth: !hist.tile<1x1xui64>) -> !hist.tile<1x1xf16> {
  %element = hist.pick %src, %key, %nth
      : (!hist.tile<1x5xf16>, !hist.tile<1x1xui64>, !hist.tile<1x1xui64>) -> !hist.tile<1x1xf16>
  func.return %element : !hist.tile<1x1xf16>
}
