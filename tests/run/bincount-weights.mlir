// Each bin is summed in column order from its start, so 1e16 swallows the 1 in bin 0 alone.
//
// RUN: EXECUTE --target scalar 0,1,0,1,7,0,1,2,2 1e16,1e16,1,-1e16,9,-1e16,1,inf,-inf 0,0,0,0.5 | EXPECT
// CHECK: 0.0 1.0 nan 0.5

!src = !hist.tile<1x?xsi32>
!weights = !hist.tile<1x?xf64>
!sums = !hist.tile<1x4xf64>
func.func @sums(%src: !src, %weights: !weights, %start: !sums) -> !sums {
  %sums = hist.bincount %src weights %weights onto %start : (!src, !weights, !sums) -> !sums
  func.return %sums : !sums
}
