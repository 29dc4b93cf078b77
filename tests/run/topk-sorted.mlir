// The two zeros are equal, so the earlier one comes first, with its own sign.
//
// RUN: EXECUTE --target host -0.0,3,nan,0.0,3,-1 5 | EXPECT
// CHECK:       nan 3.0 3.0 -0.0 0.0
// CHECK-EMPTY:
// CHECK-NEXT:  2 1 4 0 3

func.func @topk_sorted(%src: !hist.tile<?x?xf32>, %k: index) -> (!hist.tile<?x?xf32>, !hist.tile<?x?xsi64>) {
  %values, %indices = hist.topk %src, %k sorted
      : (!hist.tile<?x?xf32>, index) -> (!hist.tile<?x?xf32>, !hist.tile<?x?xsi64>)
  func.return %values, %indices : !hist.tile<?x?xf32>, !hist.tile<?x?xsi64>
}
