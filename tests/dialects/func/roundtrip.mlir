// Every stock op that lowered IR may use.
// RUN: ROUNDTRIP
// RUN: tilehist-opt %s -t tilehist | filecheck %s --check-prefix=LLVM

// CHECK-LABEL: func.func @numbers
// CHECK: arith.shrsi
// CHECK: math.ctlz
// LLVM: define i16 @numbers(i32
func.func @numbers(%a: i32, %b: i32, %i: index) -> i16 {
  %three = arith.constant 3 : i32
  %sum = arith.addi %a, %b : i32
  %product = arith.muli %sum, %three : i32
  %quotient = arith.divui %product, %b : i32
  %shifted = arith.shrsi %quotient, %three : i32
  %zeros = math.ctlz %shifted : i32
  %narrow = arith.index_cast %i : index to i32
  %less = arith.cmpi slt, %narrow, %zeros : i32
  %chosen = arith.select %less, %a, %zeros : i32
  %wide = arith.extsi %chosen : i32 to i64
  %result = arith.trunci %wide : i64 to i16
  func.return %result : i16
}

// CHECK-LABEL: func.func @control
// CHECK: scf.for
// CHECK: scf.if
// CHECK: scf.while
// LLVM: define i64 @control(ptr
func.func @control(%grid: memref<?x4xi32>, %step: index) -> index {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %last = scf.for %col = %zero to %four step %step iter_args(%before = %zero) -> (index) {
    %cell = memref.load %grid[%step, %col] : memref<?x4xi32>
    %mixed = func.call @numbers(%cell, %cell, %col) : (i32, i32, index) -> i16
    %odd = arith.trunci %mixed : i16 to i1
    %latest = scf.if %odd -> (index) {
      memref.store %cell, %grid[%zero, %col] : memref<?x4xi32>
      scf.yield %col : index
    } else {
      scf.yield %before : index
    }
    scf.yield %latest : index
  }
  %end = scf.while (%now = %last) : (index) -> index {
    %short = arith.cmpi ult, %now, %four : index
    scf.condition(%short) %now : index
  } do {
  ^bb0(%then: index):
    %next = arith.addi %then, %step : index
    scf.yield %next : index
  }
  func.return %end : index
}

// CHECK-LABEL: func.func @lanes
// CHECK: memref.view
// CHECK: vector.maskedstore
// CHECK: vector.reduction
// LLVM: define i32 @lanes(ptr
func.func @lanes(%bytes: memref<64xi8>, %n: index) -> i32 {
  %zero = arith.constant 0 : index
  %eight = arith.constant 8 : index
  %table = arith.constant dense<[1, 2, 3, -1]> : vector<4xi16>
  %local = memref.alloca() {alignment = 64 : i64} : memref<8xi16>
  %halves = memref.view %bytes[%eight][%eight] : memref<64xi8> to memref<?xi16>
  %mask = vector.create_mask %n : vector<4xi1>
  %some = vector.maskedload %halves[%n], %mask, %table : memref<?xi16>, vector<4xi1>, vector<4xi16> into vector<4xi16>
  vector.store %some, %local[%zero] : memref<8xi16>, vector<4xi16>
  %lane = vector.extract %some[2] : i16 from vector<4xi16>
  %same = vector.broadcast %lane : i16 to vector<4xi16>
  vector.maskedstore %local[%n], %mask, %same : memref<8xi16>, vector<4xi1>, vector<4xi16>
  %again = vector.load %local[%zero] : memref<8xi16>, vector<4xi16>
  %picked = vector.shuffle %again, %table [7, 0, 1, 4] : vector<4xi16>, vector<4xi16>
  %words = vector.bitcast %picked : vector<4xi16> to vector<2xi32>
  %total = vector.reduction <add>, %words : vector<2xi32> into i32
  func.return %total : i32
}
