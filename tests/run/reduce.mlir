// A sum converts each element first, so it need not wrap. The maximum is signed.
//
// RUN: EXECUTE --target host '100,100,-1;-5,-128,-3' | EXPECT
// CHECK:       199
// CHECK-NEXT:  -136
// CHECK-EMPTY:
// CHECK-NEXT:  100 100 -1

!src = !hist.tile<?x?xsi8>
func.func @reduce(%src: !src) -> (!hist.tile<?x1xsi32>, !hist.tile<1x?xsi8>) {
  %sums = hist.reduce %src by add axis 1 : (!src) -> !hist.tile<?x1xsi32>
  %largest = hist.reduce %src by max axis 0 : (!src) -> !hist.tile<1x?xsi8>
  func.return %sums, %largest : !hist.tile<?x1xsi32>, !hist.tile<1x?xsi8>
}
