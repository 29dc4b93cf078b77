// RUN: DIAGNOSE | filecheck %s

func.func @not_transposed(%x: !hist.tile<2x3xui8>) -> !hist.tile<2x3xui8> {
  // CHECK: invalid_columns.mlir:5:3: error: hist.transpose: the result needs 3 valid rows, found 2
  %0 = hist.transpose %x : (!hist.tile<2x3xui8>) -> !hist.tile<2x3xui8>
  func.return %0 : !hist.tile<2x3xui8>
}

// -----

func.func @k_beyond_a_column(%x: !hist.tile<2x9xui8>) -> !hist.tile<1x9xui8> {
  %k = arith.constant 3 : index
  // CHECK: invalid_columns.mlir:14:3: error: hist.column_kth: k is 3, but a column has only 2 elements
  %0 = hist.column_kth %x, %k : (!hist.tile<2x9xui8>, index) -> !hist.tile<1x9xui8>
  func.return %0 : !hist.tile<1x9xui8>
}

// -----

func.func @a_row_for_each_row(%x: !hist.tile<9x3xui8>) -> !hist.tile<9x256xui32> {
  // CHECK: invalid_columns.mlir:22:3: error: hist.column_histogram: the result needs 3 valid rows, found 9
  %0 = hist.column_histogram %x byte 0 : (!hist.tile<9x3xui8>) -> !hist.tile<9x256xui32>
  func.return %0 : !hist.tile<9x256xui32>
}

// -----

func.func @ranks_for_each_column(%x: !hist.tile<9x3xui8>, %ranks: !hist.tile<1x2xui8>) -> !hist.tile<1x3xui8> {
  // CHECK: invalid_columns.mlir:30:3: error: hist.column_kth_values: ranks needs 3 valid columns, found 2
  %0 = hist.column_kth_values %x, %ranks : (!hist.tile<9x3xui8>, !hist.tile<1x2xui8>) -> !hist.tile<1x3xui8>
  func.return %0 : !hist.tile<1x3xui8>
}
