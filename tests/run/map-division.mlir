// Division rounds as its op says, gives 0 for a divisor of 0, and wraps the one quotient that overflows.
//
// RUN: EXECUTE --target host -7,7,5,-128 2,-2,0,-1 | EXPECT
// CHECK:       -4 -4 0 -128
// CHECK-EMPTY:
// CHECK-NEXT:  -3 -3 0 -128

!row = !hist.tile<1x?xsi8>
func.func @divide(%a: !row, %b: !row) -> (!row, !row) {
  %down = hist.map %a, %b : (!row, !row) -> !row (%x: i8, %y: i8) {
    %quotient = arith.floordivsi %x, %y : i8
    hist.yield %quotient : i8
  }
  %to_zero = hist.map %a, %b : (!row, !row) -> !row (%x: i8, %y: i8) {
    %quotient = arith.divsi %x, %y : i8
    hist.yield %quotient : i8
  }
  func.return %down, %to_zero : !row, !row
}
