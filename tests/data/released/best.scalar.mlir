builtin.module attributes {tilehist.target = "scalar"} {
  func.func @best(%src: memref<?xi8>, %result0: memref<?xi8>, %result1: memref<?xi64>, %scratch: memref<?xi8>) attributes {tilehist.signature = {arguments = ["src: ui8[1, 6]"], results = ["result0: ui8[1, 2]", "result1: si64[1, 2]"], scratch = ["4 * (1 * 256 / 1 + 0)", "8 * (1 * 1 / 1 + 0)", "8 * (1 * 1 / 1 + 0)"]}} {
    %c0 = arith.constant 0 : index
    %c256 = arith.constant 256 : index
    %c1024 = arith.constant 1024 : index
    %c1 = arith.constant 1 : index
    %c1088 = arith.constant 1088 : index
    %0 = memref.view %scratch[%c0][%c256] : memref<?xi8> to memref<?xi32>
    func.call @histogram(%src, %0) : (memref<?xi8>, memref<?xi32>) -> ()
    %1 = memref.view %scratch[%c1024][%c1] : memref<?xi8> to memref<?xi64>
    %2 = memref.view %scratch[%c1088][%c1] : memref<?xi8> to memref<?xi64>
    func.call @find_bin(%0, %1, %2) : (memref<?xi32>, memref<?xi64>, memref<?xi64>) -> ()
    func.call @collect(%src, %1, %2, %result0, %result1) : (memref<?xi8>, memref<?xi64>, memref<?xi64>, memref<?xi8>, memref<?xi64>) -> ()
    func.return
  }
  func.func private @histogram(%src: memref<?xi8>, %0: memref<?xi32>) attributes {no_inline} {
    %counts = memref.alloca() {alignment = 64 : i64} : memref<257xi32>
    %c0_i32 = arith.constant 0 : i32
    %c0 = arith.constant 0 : index
    %c257 = arith.constant 257 : index
    %c1 = arith.constant 1 : index
    %c1_i32 = arith.constant 1 : i32
    %c6 = arith.constant 6 : index
    %c256 = arith.constant 256 : index
    scf.for %i = %c0 to %c257 step %c1 {
      memref.store %c0_i32, %counts[%i] : memref<257xi32>
    }
    scf.for %col = %c0 to %c6 step %c1 {
      %1 = memref.load %src[%col] : memref<?xi8>
      %2 = arith.extui %1 : i8 to i64
      %3 = arith.index_cast %2 : i64 to index
      %4 = memref.load %counts[%3] : memref<257xi32>
      %5 = arith.addi %4, %c1_i32 : i32
      memref.store %5, %counts[%3] : memref<257xi32>
    }
    %6 = scf.for %bin = %c0 to %c256 step %c1 iter_args(%total = %c0_i32) -> (i32) {
      %7 = memref.load %counts[%bin] : memref<257xi32>
      %total_1 = arith.addi %total, %7 : i32
      memref.store %total_1, %0[%bin] : memref<?xi32>
      scf.yield %total_1 : i32
    }
    func.return
  }
  func.func private @find_bin(%0: memref<?xi32>, %1: memref<?xi64>, %2: memref<?xi64>) attributes {no_inline} {
    %c255 = arith.constant 255 : index
    %c2_i64 = arith.constant 2 : i64
    %c0_i64 = arith.constant 0 : i64
    %c254 = arith.constant 254 : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c255_i64 = arith.constant 255 : i64
    %3 = memref.load %0[%c255] : memref<?xi32>
    %4 = arith.extui %3 : i32 to i64
    %5 = arith.minui %c2_i64, %4 : i64
    %passed_bins, %passed = scf.for %bin = %c0 to %c255 step %c1 iter_args(%passed_bins_1 = %c0_i64, %passed_1 = %c0_i64) -> (i64, i64) {
      %6 = arith.subi %c254, %bin : index
      %7 = memref.load %0[%6] : memref<?xi32>
      %8 = arith.extui %7 : i32 to i64
      %9 = arith.subi %4, %8 : i64
      %10 = arith.cmpi ult, %9, %5 : i64
      %11 = arith.extui %10 : i1 to i64
      %12 = arith.addi %passed_bins_1, %11 : i64
      %13 = arith.select %10, %9, %passed_1 : i64
      scf.yield %12, %13 : i64, i64
    }
    %14 = arith.subi %c255_i64, %passed_bins : i64
    %15 = arith.subi %5, %passed : i64
    memref.store %14, %1[%c0] : memref<?xi64>
    memref.store %15, %2[%c0] : memref<?xi64>
    func.return
  }
  func.func private @collect(%src: memref<?xi8>, %0: memref<?xi64>, %1: memref<?xi64>, %result0: memref<?xi8>, %result1: memref<?xi64>) attributes {no_inline} {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c6 = arith.constant 6 : index
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c0_i8 = arith.constant 0 : i8
    %c-1_i64 = arith.constant -1 : i64
    %2 = memref.load %0[%c0] : memref<?xi64>
    %3 = arith.trunci %2 : i64 to i8
    %4 = memref.load %1[%c0] : memref<?xi64>
    %found, %5, %6 = scf.while (%found_1 = %c0, %7 = %4, %col = %c0) : (index, i64, index) -> (index, i64, index) {
      %8 = arith.cmpi slt, %found_1, %c2 : index
      %9 = arith.cmpi slt, %col, %c6 : index
      %10 = arith.andi %8, %9 : i1
      scf.condition(%10) %found_1, %7, %col : index, i64, index
    } do {
    ^bb0(%found_2: index, %ties: i64, %col_1: index):
      %11 = memref.load %src[%col_1] : memref<?xi8>
      %12 = arith.cmpi ugt, %11, %3 : i8
      %13 = arith.cmpi eq, %11, %3 : i8
      %14 = arith.cmpi ne, %ties, %c0_i64 : i64
      %15 = arith.andi %13, %14 : i1
      %16 = arith.ori %12, %15 : i1
      %17, %18 = scf.if %16 -> (index, i64) {
        %19 = arith.index_cast %col_1 : index to i64
        memref.store %11, %result0[%found_2] : memref<?xi8>
        memref.store %19, %result1[%found_2] : memref<?xi64>
        %20 = arith.addi %found_2, %c1 : index
        %21 = arith.extui %15 : i1 to i64
        %22 = arith.subi %ties, %21 : i64
        scf.yield %20, %22 : index, i64
      } else {
        scf.yield %found_2, %ties : index, i64
      }
      %23 = arith.addi %col_1, %c1 : index
      scf.yield %17, %18, %23 : index, i64, index
    }
    scf.for %i = %found to %c2 step %c1 {
      memref.store %c0_i8, %result0[%i] : memref<?xi8>
    }
    scf.for %i_1 = %found to %c2 step %c1 {
      memref.store %c-1_i64, %result1[%i_1] : memref<?xi64>
    }
    func.return
  }
}
