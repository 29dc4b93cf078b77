// RUN: tilehist-opt %s -p hist-legalize-map,hist-legalize-map | filecheck %s --check-prefix IR
// RUN: EXECUTE -p hist-legalize-map --target scalar -- '-128,7,-7,9' '-1,0,2,8' | EXPECT
// CHECK:       -128 0 -4 1
// CHECK-EMPTY:
// CHECK-NEXT:  0 7 -28 0
// CHECK-EMPTY:
// CHECK-NEXT:  42 2 83 3

!row = !hist.tile<1x4xsi8>
func.func @guards(%a: !row, %b: !row) -> (!row, !row, !row) {
  // IR:      hist.map %a, %b guarded
  // IR-NOT:    arith.floordivsi
  // IR:        %[[DIVISOR:.*]] = arith.maxui %{{.*}}, %c1_i8
  // IR-NEXT:   arith.divui %{{.*}}, %[[DIVISOR]]
  %quotients = hist.map %a, %b : (!row, !row) -> !row (%x: i8, %y: i8) {
    %q = arith.floordivsi %x, %y : i8
    hist.yield %q : i8
  }
  // IR:      hist.map %a, %b guarded
  // IR:        %[[DISTANCE:.*]] = arith.minui %{{.*}}, %c7_i8
  // IR-NEXT:   arith.shli %{{.*}}, %[[DISTANCE]]
  // IR-NEXT:   arith.cmpi ult
  // IR-NEXT:   arith.select
  // IR-NEXT:   hist.yield
  %shifted = hist.map %a, %b : (!row, !row) -> !row (%x: i8, %y: i8) {
    %s = arith.shli %x, %y : i8
    hist.yield %s : i8
  }
  // A constant needs no guard.
  // IR:      hist.map %a guarded
  // IR-NEXT:   arith.constant 3
  // IR-NEXT:   arith.divui
  // IR-NEXT:   hist.yield
  %thirds = hist.map %a : (!row) -> !row (%x: i8) {
    %three = arith.constant 3 : i8
    %q = arith.divui %x, %three : i8
    hist.yield %q : i8
  }
  func.return %quotients, %shifted, %thirds : !row, !row, !row
}
