// The lower median: k is worked out from the number of columns.
//
// RUN: EXECUTE --target scalar 9,1,8,2,7,3 | EXPECT
// CHECK:       3

!src = !hist.tile<?x?xui8>
func.func @median(%src: !src) -> !hist.tile<?x1xui8> {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %cols = hist.dim %src axis 1 : !src
  %more = arith.addi %cols, %one : index
  %k = arith.divui %more, %two : index
  %median = hist.kth_value %src, %k : (!src, index) -> !hist.tile<?x1xui8>
  func.return %median : !hist.tile<?x1xui8>
}
