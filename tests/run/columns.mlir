// The three ops that read down columns. Of the two zeros in the first, -0.0 comes first.
//
// RUN: EXECUTE '2,5;-0.0,5;0,-1' 2 | EXPECT
// CHECK:       2.0 -0.0 0.0
// CHECK-NEXT:  5.0 5.0 -1.0
// CHECK-EMPTY:
// CHECK-NEXT:  0.0 5.0
// CHECK-EMPTY:
// CHECK-NEXT:  {{(0 ){128}()}}2 {{(0 ){63}()}}1{{( 0)+}}
// CHECK-NEXT:  {{(0 ){64}()}}1 {{(0 ){127}()}}2{{( 0)+}}

func.func @columns(%src: !hist.tile<3x2xf32>, %k: index) -> (!hist.tile<2x3xf32>, !hist.tile<1x2xf32>, !hist.tile<2x256xui8>) {
  %rows = hist.transpose %src : (!hist.tile<3x2xf32>) -> !hist.tile<2x3xf32>
  %median = hist.column_kth %src, %k : (!hist.tile<3x2xf32>, index) -> !hist.tile<1x2xf32>
  %counts = hist.column_histogram %src byte 3 frequencies : (!hist.tile<3x2xf32>) -> !hist.tile<2x256xui8>
  func.return %rows, %median, %counts : !hist.tile<2x3xf32>, !hist.tile<1x2xf32>, !hist.tile<2x256xui8>
}
