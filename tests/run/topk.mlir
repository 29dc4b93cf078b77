// Results keep the row's order. Of the three 5s, the first two fit.
//
// RUN: EXECUTE --target ascend 5,9,1,5,5,7 4 | EXPECT
// CHECK:       5 9 5 7
// CHECK-EMPTY:
// CHECK-NEXT:  0 1 3 5

func.func @topk(%src: !hist.tile<?x?xui16>, %k: index) -> (!hist.tile<?x?xui16>, !hist.tile<?x?xsi64>) {
  %values, %indices = hist.topk %src, %k
      : (!hist.tile<?x?xui16>, index) -> (!hist.tile<?x?xui16>, !hist.tile<?x?xsi64>)
  func.return %values, %indices : !hist.tile<?x?xui16>, !hist.tile<?x?xsi64>
}
