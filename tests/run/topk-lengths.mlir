// A row shorter than k ends in values of 0 and indices of -1.
//
// RUN: EXECUTE --target scalar '1,3,2,9;1,3,2,9' 2 3,1 | EXPECT
// CHECK:       3 2
// CHECK-NEXT:  1 0
// CHECK-EMPTY:
// CHECK-NEXT:  1 2
// CHECK-NEXT:  0 -1

func.func @topk_lengths(%src: !hist.tile<?x?xui8>, %k: index, %lengths: !hist.tile<?x1xui8>) -> (!hist.tile<?x?xui8>, !hist.tile<?x?xsi64>) {
  %values, %indices = hist.topk %src, %k lengths %lengths
      : (!hist.tile<?x?xui8>, index, !hist.tile<?x1xui8>) -> (!hist.tile<?x?xui8>, !hist.tile<?x?xsi64>)
  func.return %values, %indices : !hist.tile<?x?xui8>, !hist.tile<?x?xsi64>
}
