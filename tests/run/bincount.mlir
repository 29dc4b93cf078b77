// Values outside the bins are not counted, and a negative length counts as 0.
//
// RUN: EXECUTE --target host '3,0,3,-1,4,1;1,1,1,1,1,1' 4 5,-2 | EXPECT
// CHECK:       1 0 0 2
// CHECK-NEXT:  0 0 0 0

!src = !hist.tile<?x?xsi32>
!lengths = !hist.tile<?x1xsi8>
func.func @bincount(%src: !src, %bins: index, %lengths: !lengths) -> !hist.tile<?x?xsi64> {
  %counts = hist.bincount %src bins %bins lengths %lengths
      : (!src, index, !lengths) -> !hist.tile<?x?xsi64>
  func.return %counts : !hist.tile<?x?xsi64>
}
