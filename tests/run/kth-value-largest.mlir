// NaN is the largest of all, so the second largest is infinity.
//
// RUN: EXECUTE --target ascend 1,nan,-inf,inf 2 | EXPECT
// CHECK: inf

func.func @kth_value_largest(%src: !hist.tile<1x4xf16>, %k: index) -> !hist.tile<1x1xf16> {
  %kth = hist.kth_value %src, %k largest
      : (!hist.tile<1x4xf16>, index) -> !hist.tile<1x1xf16>
  func.return %kth : !hist.tile<1x1xf16>
}
