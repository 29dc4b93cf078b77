// The last range has no end, and three edges with two columns leave it out. In two dimensions, an
// element below either first edge is not counted.
//
// RUN: EXECUTE --target scalar -- -1,0,0.5,1,2,nan,3 0,1,2 5,5,9,4,9,5,9 5,8 | EXPECT
// CHECK:       2 1
// CHECK-EMPTY:
// CHECK-NEXT:  1 1 0 0 1 2

!x = !hist.tile<1x?xf32>
!y = !hist.tile<1x?xui8>
!line = !hist.tile<1x2xsi64>
!grid = !hist.tile<1x6xsi64>
func.func @count(%x: !x, %x_edges: !x, %y: !y, %y_edges: !y) -> (!line, !grid) {
  %line = hist.count_ranges %x, %x_edges : (!x, !x) -> !line
  %grid = hist.count_ranges %x, %x_edges, %y, %y_edges : (!x, !x, !y, !y) -> !grid
  func.return %line, %grid : !line, !grid
}
