// The smallest, best first.
//
// RUN: EXECUTE --target scalar 4,-128,127,-1,4 3 | EXPECT
// CHECK:       -128 -1 4
// CHECK-EMPTY:
// CHECK-NEXT:  1 3 0

func.func @topk_smallest(%src: !hist.tile<?x?xsi8>, %k: index) -> (!hist.tile<?x?xsi8>, !hist.tile<?x?xsi64>) {
  %values, %indices = hist.topk %src, %k smallest sorted
      : (!hist.tile<?x?xsi8>, index) -> (!hist.tile<?x?xsi8>, !hist.tile<?x?xsi64>)
  func.return %values, %indices : !hist.tile<?x?xsi8>, !hist.tile<?x?xsi64>
}
