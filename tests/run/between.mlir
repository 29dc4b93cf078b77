// Five elements are from 3 to 7, and two are below. The first four of the five are then sorted.
//
// RUN: EXECUTE --target host 5,9,1,7,5,3,2,6 3 7 4 | EXPECT
// CHECK:       7 5 5 3
// CHECK-EMPTY:
// CHECK-NEXT:  3 0 4 5
// CHECK-EMPTY:
// CHECK-NEXT:  2 5
//
// RUN: EXECUTE --target scalar 5,9,1,7,5,3,2,6 5 6 4 | EXPECT --check-prefix FEW
// FEW:         6 5 5 0
// FEW-EMPTY:
// FEW-NEXT:    7 0 4 -1
// FEW-EMPTY:
// FEW-NEXT:    3 3

func.func @between(%src: !hist.tile<1x?xui8>, %low: !hist.tile<1x1xui8>, %high: !hist.tile<1x1xui8>, %k: index)
    -> (!hist.tile<1x?xui8>, !hist.tile<1x?xsi64>, !hist.tile<1x2xsi64>) {
  %values, %indices, %counts = hist.between %src, %low, %high, %k descending
      : (!hist.tile<1x?xui8>, !hist.tile<1x1xui8>, !hist.tile<1x1xui8>, index)
      -> (!hist.tile<1x?xui8>, !hist.tile<1x?xsi64>, !hist.tile<1x2xsi64>)
  func.return %values, %indices, %counts : !hist.tile<1x?xui8>, !hist.tile<1x?xsi64>, !hist.tile<1x2xsi64>
}
