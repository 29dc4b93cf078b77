// In order the keys are 1 1 3 3 3 7. So the fourth is in bin 3, and is the second one there.
//
// RUN: EXECUTE --target scalar 3,1,3,7,3,1 4 | EXPECT
// CHECK:       3
// CHECK-EMPTY:
// CHECK-NEXT:  2

!keys = !hist.tile<1x6xui8>
!counts = !hist.tile<1x256xui32>
!column = !hist.tile<1x1xui64>

func.func @find_bin(%keys: !keys, %k: index) -> (!column, !column) {
  %counts = hist.histogram %keys byte 0 : (!keys) -> !counts
  %bin, %rank = hist.find_bin %counts, %k : (!counts, index) -> (!column, !column)
  func.return %bin, %rank : !column, !column
}
