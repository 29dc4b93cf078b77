// Low-level IR runs too. A function without results gives back what its buffers hold at the end.
//
// RUN: EXECUTE 1,2,3,250 | EXPECT
// CHECK: 1 3 6 0

func.func @running_sum(%cells: memref<4xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i8
  %total = scf.for %i = %c0 to %c4 step %c1 iter_args(%before = %zero) -> (i8) {
    %cell = memref.load %cells[%i] : memref<4xi8>
    %sum = arith.addi %before, %cell : i8
    memref.store %sum, %cells[%i] : memref<4xi8>
    scf.yield %sum : i8
  }
  func.return
}
