// Both zeros are equal and NaNs come last. Among unsorted edges, the first that is large enough wins.
//
// RUN: EXECUTE --target scalar '0,0,2,nan;5,1,7,3' '-0.0,1,nan,-inf;2,5,6,8' | EXPECT
// CHECK:       0 2 3 0
// CHECK-NEXT:  0 0 2 4
// CHECK-EMPTY:
// CHECK-NEXT:  2 2 4 0
// CHECK-NEXT:  0 2 2 4

!floats = !hist.tile<?x?xf32>
!slots = !hist.tile<?x?xui8>
func.func @search(%edges: !floats, %src: !floats) -> (!slots, !slots) {
  %left = hist.search %edges, %src : (!floats, !floats) -> !slots
  %right = hist.search %edges, %src right : (!floats, !floats) -> !slots
  func.return %left, %right : !slots, !slots
}
