// RUN: tilehist-opt %s -p hist-fuse,hist-legalize-map | filecheck %s --check-prefix FULL
// RUN: tilehist-opt %s -p 'hist-legalize-map{floats=basic}' | filecheck %s --check-prefix BASIC
// RUN: tilehist-opt %s -p 'hist-legalize-map,hist-legalize-map{floats=none}' | filecheck %s --check-prefix NONE
// RUN: EXECUTE -p hist-fuse,hist-legalize-map --target scalar -- '7,-7,0,1' '2,2,0,-0.0' | EXPECT
// RUN: EXECUTE -p 'hist-legalize-map{floats=none}' --target scalar -- '7,-7,0,1' '2,2,0,-0.0' | EXPECT
// CHECK: 3.0 -4.0 nan -inf

// The merged maps pay for no bitcast between them, and only the last NaN gets its bits.
// FULL:       %[[QUOTIENT:.*]] = arith.divf
// FULL-NEXT:  %[[WHOLE:.*]] = math.floor %[[QUOTIENT]]
// FULL-NEXT:  %[[BITS:.*]] = arith.bitcast %[[WHOLE]]
// FULL-NEXT:  %[[IS_NAN:.*]] = arith.cmpf uno, %[[WHOLE]], %[[WHOLE]]
// FULL-NEXT:  arith.select %[[IS_NAN]], %c2143289344_i32, %[[BITS]]
// FULL-NEXT:  hist.yield

// BASIC:      arith.divf
// BASIC-NOT:  math.floor

// NONE:       hist.map %a, %b guarded
// NONE-NOT:   : f32
// NONE:       func.return

!row = !hist.tile<1x4xf32>
func.func @floor_of_quotient(%a: !row, %b: !row) -> !row {
  %quotients = hist.map %a, %b : (!row, !row) -> !row (%x: i32, %y: i32) {
    %top = arith.bitcast %x : i32 to f32
    %bottom = arith.bitcast %y : i32 to f32
    %q = arith.divf %top, %bottom : f32
    %bits = arith.bitcast %q : f32 to i32
    hist.yield %bits : i32
  }
  %floors = hist.map %quotients : (!row) -> !row (%x: i32) {
    %q = arith.bitcast %x : i32 to f32
    %whole = math.floor %q : f32
    %bits = arith.bitcast %whole : f32 to i32
    hist.yield %bits : i32
  }
  func.return %floors : !row
}
