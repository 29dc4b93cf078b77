// RUN: DIAGNOSE | filecheck %s

func.func @a_buffer_holds_the_bits(%m: memref<?xi16>, %n: index) {
  // CHECK: :3: error: hist.view: the buffer must be a flat memref of i32, found memref<?xi16>
  %a = hist.view %m : memref<?xi16> to !hist.tile<2x3xf32>
  func.return
}

// -----

func.func @each_size_is_given(%m: memref<?xi16>, %n: index) {
  // CHECK: :3: error: hist.view: its type needs 2 size(s), found 1
  %a = hist.view %m sizes(%n) : memref<?xi16> to !hist.tile<?x?xsi16>
  func.return
}

// -----

func.func @only_views_are_written(%m: memref<?xi16>, %n: index) {
  %a = hist.view %m : memref<?xi16> to !hist.tile<2x3xsi16>
  %b = hist.copy %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16>
  // CHECK: :3: error: hist.copy: it can write only into the result of a hist.view
  hist.copy %a into %b : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16>
  func.return
}

// -----

func.func @few_ops_work_in_place(%m: memref<?xi16>, %n: index) {
  %a = hist.view %m : memref<?xi16> to !hist.tile<2x3xsi16>
  // CHECK: :3: error: hist.scan: it cannot write into a view that it also reads or writes
  hist.scan %a into %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16>
  func.return
}

// -----

func.func @a_view_has_the_results_shape(%m: memref<?xi16>, %n: index) {
  %a = hist.view %m : memref<?xi16> to !hist.tile<2x3xsi16>
  %four = arith.constant 4 : index
  %b = hist.view %m sizes(%four) : memref<?xi16> to !hist.tile<2x?xsi16>
  // CHECK: :3: error: hist.copy: the result needs 3 valid columns, found 4
  hist.copy %a into %b : (!hist.tile<2x3xsi16>) -> !hist.tile<2x?xsi16>
  func.return
}

// -----

func.func @loops_carry_no_tiles(%m: memref<?xi16>, %n: index) {
  %a = hist.view %m : memref<?xi16> to !hist.tile<2x3xsi16>
  // CHECK: :3: error: scf.for cannot take a tile here; pass on a memref
  %r = scf.for %i = %n to %n step %n iter_args(%t = %a) -> (!hist.tile<2x3xsi16>) {
    scf.yield %t : !hist.tile<2x3xsi16>
  }
  func.return
}

// -----

func.func @nobody_checks_a_function_by_hand(%m: memref<?xi16>, %n: index) {
  // CHECK: :3: error: hist.require must stand in a function of tiles
  hist.require %n, %n, "never"
  func.return
}
