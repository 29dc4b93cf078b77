// Each running sum is rounded: 512 + 0.25 is 512 again in f16. -0.0 is below 0.0, and a NaN wins.
//
// RUN: EXECUTE --target scalar -- '512,0.25,0.25,0.5;-0.0,0.0,-0.0,-0.0;1,inf,-inf,3;-1,nan,2,3' | EXPECT
// CHECK:       512.0 512.0 512.0 512.5
// CHECK-NEXT:  -0.0 0.0 0.0 0.0
// CHECK-NEXT:  1.0 inf nan nan
// CHECK-NEXT:  -1.0 nan nan nan
// CHECK-EMPTY:
// CHECK-NEXT:  512.0
// CHECK-NEXT:  0.0
// CHECK-NEXT:  inf
// CHECK-NEXT:  nan
// CHECK-EMPTY:
// CHECK-NEXT:  -1.0 nan -inf -0.0

!all = !hist.tile<4x4xf16>
func.func @floats(%src: !all) -> (!all, !hist.tile<4x1xf16>, !hist.tile<1x4xf16>) {
  %sums = hist.scan %src : (!all) -> !all
  %largest = hist.reduce %src by max axis 1 : (!all) -> !hist.tile<4x1xf16>
  %smallest = hist.reduce %src by min axis 0 : (!all) -> !hist.tile<1x4xf16>
  func.return %sums, %largest, %smallest : !all, !hist.tile<4x1xf16>, !hist.tile<1x4xf16>
}
