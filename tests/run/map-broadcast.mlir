// A row and a column are repeated. A shift by the width or more leaves nothing.
//
// RUN: EXECUTE --target sve2 1,3,128 '0;1;8' | EXPECT
// CHECK:       1 3 128
// CHECK-NEXT:  2 6 0
// CHECK-NEXT:  0 0 0

!row = !hist.tile<1x?xui8>
!column = !hist.tile<?x1xui8>
func.func @shifts(%values: !row, %amounts: !column) -> !hist.tile<?x?xui8> {
  %shifted = hist.map %values, %amounts : (!row, !column) -> !hist.tile<?x?xui8> (%x: i8, %n: i8) {
    %y = arith.shli %x, %n : i8
    hist.yield %y : i8
  }
  func.return %shifted : !hist.tile<?x?xui8>
}
