// The first reshape is a view. The second copies, since a slice's rows have gaps.
//
// RUN: EXECUTE '1,2,3;4,5,6' | EXPECT
// CHECK:       1 3 6 10 15 21
// CHECK-EMPTY:
// CHECK-NEXT:  1 3 7 12

func.func @reshape(%src: !hist.tile<2x3xui8>) -> (!hist.tile<1x6xui8>, !hist.tile<1x4xui8>) {
  %flat = hist.reshape %src : (!hist.tile<2x3xui8>) -> !hist.tile<1x6xui8>
  %sums = hist.scan %flat : (!hist.tile<1x6xui8>) -> !hist.tile<1x6xui8>
  %left = hist.slice %src : (!hist.tile<2x3xui8>) -> !hist.tile<2x2xui8>
  %few = hist.reshape %left : (!hist.tile<2x2xui8>) -> !hist.tile<1x4xui8>
  %more = hist.scan %few : (!hist.tile<1x4xui8>) -> !hist.tile<1x4xui8>
  func.return %sums, %more : !hist.tile<1x6xui8>, !hist.tile<1x4xui8>
}
