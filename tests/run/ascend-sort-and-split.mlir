// Ascend sorts, and NaNs of either sign come first among the largest. Zeros keep their order.
//
// RUN: EXECUTE --target ascend --split-rows 0,3,-nan,-0.0,-2,7 5 | EXPECT
// CHECK: 2 5 1 0 3

func.func @best(%src: !hist.tile<1x6xf16>, %k: index) -> !hist.tile<1x?xsi32> {
  %values, %indices = hist.topk %src, %k sorted
      : (!hist.tile<1x6xf16>, index) -> (!hist.tile<1x?xf16>, !hist.tile<1x?xsi32>)
  func.return %indices : !hist.tile<1x?xsi32>
}
