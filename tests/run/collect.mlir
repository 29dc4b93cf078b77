// All elements below the key 5, and the first that equals it.
//
// RUN: EXECUTE --target scalar 9,5,2,5,4 5 1 3 | EXPECT
// CHECK:       5 2 4
// CHECK-EMPTY:
// CHECK-NEXT:  1 2 4

func.func @collect(%src: !hist.tile<?x?xui8>, %key: !hist.tile<?x1xui64>, %ties: !hist.tile<?x1xui64>, %k: index) -> (!hist.tile<?x?xui8>, !hist.tile<?x?xsi64>) {
  %values, %indices = hist.collect %src, %key, %ties, %k
      : (!hist.tile<?x?xui8>, !hist.tile<?x1xui64>, !hist.tile<?x1xui64>, index) -> (!hist.tile<?x?xui8>, !hist.tile<?x?xsi64>)
  func.return %values, %indices : !hist.tile<?x?xui8>, !hist.tile<?x?xsi64>
}
