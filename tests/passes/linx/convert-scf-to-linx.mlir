// RUN: tilehist-opt %s -p convert-scf-to-linx,convert-scf-to-linx | filecheck %s
// RUN: tilehist run %s --target linx 0,7,250,9,255 1 5 | filecheck %s --check-prefix RESULT

// Adds 10 to the bytes from %start on, where the sum is still above 15.
// RESULT: 0 17 250 19 255
// CHECK-LABEL: @raise
// CHECK: %[[BYTES:.*]] = linx.address %bytes
// What the loop does not change comes before it: here a constant, and the row's address.
// CHECK: %[[ROW:.*]] = linx.add %[[BYTES]], %start_value
// CHECK: %[[LIMIT:.*]] = linx.addi 15 :
// CHECK: linx.while "lt"
// CHECK: %[[OLD:.*]] = linx.load %[[ROW]], %col bytes 1
// CHECK-NEXT: %[[SUM:.*]] = linx.addi %[[OLD]], 10
// The sum loses its ninth bit to be compared, and the comparison is the branch's own.
// CHECK-NEXT: %[[CUT:.*]] = linx.andi %[[SUM]], 255
// CHECK-NEXT: linx.if "ltu" %[[LIMIT]], %[[CUT]]
// CHECK-NEXT: linx.store %[[SUM]], %[[ROW]], %col bytes 1
// CHECK: linx.repeat "lt"
// CHECK-NOT: @ten
func.func @raise(%bytes: memref<?xi8>, %start: index, %stop: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c15 = arith.constant 15 : i8
  %c10 = func.call @ten() : () -> i8
  %count = arith.subi %stop, %start : index
  scf.for %col = %c0 to %count step %c1 {
    %at = arith.addi %start, %col : index
    %old = memref.load %bytes[%at] : memref<?xi8>
    %sum = arith.addi %old, %c10 : i8
    %above = arith.cmpi ugt, %sum, %c15 : i8
    scf.if %above {
      memref.store %sum, %bytes[%at] : memref<?xi8>
    }
  }
  func.return
}

func.func private @ten() -> i8 {
  %c10 = arith.constant 10 : i8
  func.return %c10 : i8
}
