// RUN: DIAGNOSE | filecheck %s

func.func @edges_have_the_source_type(%a: !hist.tile<1x3xf64>, %b: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.search: edges must have f32 elements, found f64
  %r = hist.search %a, %b : (!hist.tile<1x3xf64>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xui8>
  func.return
}

// -----

func.func @edges_serve_each_row(%a: !hist.tile<3x3xf32>, %b: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.search: edges needs 2 valid rows, found 3
  %r = hist.search %a, %b : (!hist.tile<3x3xf32>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xui8>
  func.return
}

// -----

func.func @slots_are_integers(%a: !hist.tile<1x3xf32>, %b: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.search: the result must have integer elements, found f32
  %r = hist.search %a, %b : (!hist.tile<1x3xf32>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xf32>
  func.return
}

// -----

func.func @slots_hold_the_edges(%a: !hist.tile<1x128xf32>, %b: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.search: si8 slots reach 127 edges, but a row has 128
  %r = hist.search %a, %b : (!hist.tile<1x128xf32>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xsi8>
  func.return
}

// -----

func.func @edges_are_limited(%a: !hist.tile<1x1073741825xf32>, %b: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.search: a row has at most 1073741824 edges, found 1073741825
  %r = hist.search %a, %b : (!hist.tile<1x1073741825xf32>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xsi64>
  func.return
}

// -----

func.func @each_element_has_a_weight(%a: !hist.tile<2x3xui8>, %b: !hist.tile<2x4xui8>) {
  // CHECK: :3: error: hist.bincount: weights needs 3 valid columns, found 4
  %r = hist.bincount %a weights %b : (!hist.tile<2x3xui8>, !hist.tile<2x4xui8>) -> !hist.tile<2x5xui8>
  func.return
}

// -----

func.func @float_weights_are_wide(%a: !hist.tile<2x3xui8>, %b: !hist.tile<2x3xf16>) {
  // CHECK: :3: error: hist.bincount: weights must be integers, f32 or f64, found f16
  %r = hist.bincount %a weights %b : (!hist.tile<2x3xui8>, !hist.tile<2x3xf16>) -> !hist.tile<2x5xf64>
  func.return
}

// -----

func.func @float_sums_are_f64(%a: !hist.tile<2x3xui8>, %b: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.bincount: with float weights, the result must have f64 elements, found f32
  %r = hist.bincount %a weights %b : (!hist.tile<2x3xui8>, !hist.tile<2x3xf32>) -> !hist.tile<2x5xf32>
  func.return
}

// -----

func.func @integer_sums_are_integers(%a: !hist.tile<2x3xui8>, %b: !hist.tile<2x3xui8>) {
  // CHECK: :3: error: hist.bincount: the result must have integer elements, found f64
  %r = hist.bincount %a weights %b : (!hist.tile<2x3xui8>, !hist.tile<2x3xui8>) -> !hist.tile<2x5xf64>
  func.return
}

// -----

func.func @the_start_has_the_result_type(%a: !hist.tile<2x3xui8>, %b: !hist.tile<2x5xui8>) {
  // CHECK: :3: error: hist.bincount: onto must have si64 elements, found ui8
  %r = hist.bincount %a onto %b : (!hist.tile<2x3xui8>, !hist.tile<2x5xui8>) -> !hist.tile<2x5xsi64>
  func.return
}

// -----

func.func @the_start_has_each_bin(%a: !hist.tile<2x3xui8>, %b: !hist.tile<1x5xui8>, %c: !hist.tile<2x4xui8>) {
  // CHECK: :3: error: hist.count_ranges: onto needs 5 valid columns, found 4
  %r = hist.count_ranges %a, %b onto %c : (!hist.tile<2x3xui8>, !hist.tile<1x5xui8>, !hist.tile<2x4xui8>) -> !hist.tile<2x5xui8>
  func.return
}

// -----

func.func @sources_come_with_edges(%a: !hist.tile<2x3xui8>, %b: !hist.tile<1x5xui8>, %c: !hist.tile<2x3xui8>) {
  // CHECK: :3: error: hist.count_ranges: a second source and its edges come together
  %r = hist.count_ranges %a, %b, %c : (!hist.tile<2x3xui8>, !hist.tile<1x5xui8>, !hist.tile<2x3xui8>) -> !hist.tile<2x5xui8>
  func.return
}

// -----

func.func @sources_have_one_shape(%a: !hist.tile<2x3xui8>, %b: !hist.tile<1x5xui8>, %c: !hist.tile<2x4xf32>, %d: !hist.tile<1x5xf32>) {
  // CHECK: :3: error: hist.count_ranges: src2 needs 3 valid columns, found 4
  %r = hist.count_ranges %a, %b, %c, %d : (!hist.tile<2x3xui8>, !hist.tile<1x5xui8>, !hist.tile<2x4xf32>, !hist.tile<1x5xf32>) -> !hist.tile<2x5xui8>
  func.return
}

// -----

func.func @ranges_are_limited(%a: !hist.tile<2x3xf32>, %b: !hist.tile<1x32768xf32>, %c: !hist.tile<2x3xf32>, %d: !hist.tile<1x32769xf32>) {
  // CHECK: :3: error: hist.count_ranges: there are at most 1073741824 ranges, found 1073774592
  %r = hist.count_ranges %a, %b, %c, %d : (!hist.tile<2x3xf32>, !hist.tile<1x32768xf32>, !hist.tile<2x3xf32>, !hist.tile<1x32769xf32>) -> !hist.tile<2x5xui8>
  func.return
}
