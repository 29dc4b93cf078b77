// Ranks come in any order. A rank of 0 gives 0 and -1, and one past the row gives its last.
// Among the 5s the lower index comes first.
//
// RUN: EXECUTE --target scalar '5,9,1,5,7;5,9,1,5,7' 3,2,0,9 5,2 | EXPECT
// CHECK:       5 5 0 9
// CHECK-NEXT:  9 9 0 9
// CHECK-EMPTY:
// CHECK-NEXT:  3 0 -1 1
// CHECK-NEXT:  1 1 -1 1

func.func @kth_values(%src: !hist.tile<?x?xsi16>, %ranks: !hist.tile<1x?xui8>, %lengths: !hist.tile<?x1xui8>) -> (!hist.tile<?x?xsi16>, !hist.tile<?x?xsi32>) {
  %values, %indices = hist.kth_values %src, %ranks lengths %lengths
      : (!hist.tile<?x?xsi16>, !hist.tile<1x?xui8>, !hist.tile<?x1xui8>) -> (!hist.tile<?x?xsi16>, !hist.tile<?x?xsi32>)
  func.return %values, %indices : !hist.tile<?x?xsi16>, !hist.tile<?x?xsi32>
}
