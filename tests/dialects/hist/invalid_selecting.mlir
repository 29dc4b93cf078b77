// RUN: DIAGNOSE | filecheck %s

func.func @k_counts_from_one(%src: !hist.tile<2x8xf32>) {
  %k = arith.constant 0 : index
  // CHECK: :3: error: hist.kth_value: k counts from 1, found 0
  // CHECK-NEXT: %r = hist.kth_value %src, %k
  %r = hist.kth_value %src, %k : (!hist.tile<2x8xf32>, index) -> !hist.tile<2x1xf32>
  func.return
}

// -----

func.func @kth_is_in_the_row(%src: !hist.tile<2x8xf32>) {
  %k = arith.constant 9 : index
  // CHECK: :3: error: hist.kth_value: k is 9, but a row has only 8 elements
  // CHECK-NEXT: %r = hist.kth_value %src, %k
  %r = hist.kth_value %src, %k : (!hist.tile<2x8xf32>, index) -> !hist.tile<2x1xf32>
  func.return
}

// -----

func.func @values_keep_their_type(%src: !hist.tile<2x8xf32>, %k: index) {
  // CHECK: :3: error: hist.kth_value: the values must have f32 elements, found f64
  // CHECK-NEXT: %r = hist.kth_value %src, %k
  %r = hist.kth_value %src, %k : (!hist.tile<2x8xf32>, index) -> !hist.tile<2x1xf64>
  func.return
}

// -----

func.func @one_value_per_row(%src: !hist.tile<2x8xf32>, %k: index) {
  // CHECK: :3: error: hist.kth_value: the result needs 1 valid columns, found 8
  // CHECK-NEXT: %r = hist.kth_value %src, %k
  %r = hist.kth_value %src, %k : (!hist.tile<2x8xf32>, index) -> !hist.tile<2x8xf32>
  func.return
}

// -----

func.func @k_is_not_negative(%src: !hist.tile<2x8xf32>) {
  %k = arith.constant -1 : index
  // CHECK: :3: error: hist.topk: k must not be negative, found -1
  // CHECK-NEXT: %r:2 = hist.topk %src, %k
  %r:2 = hist.topk %src, %k : (!hist.tile<2x8xf32>, index) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @top_k_is_in_the_row(%src: !hist.tile<2x8xf32>) {
  %k = arith.constant 9 : index
  // CHECK: :3: error: hist.topk: k is 9, but a row has only 8 elements
  // CHECK-NEXT: %r:2 = hist.topk %src, %k
  %r:2 = hist.topk %src, %k : (!hist.tile<2x8xf32>, index) -> (!hist.tile<2x9xf32>, !hist.tile<2x9xsi64>)
  func.return
}

// -----

func.func @top_k_has_k_columns(%src: !hist.tile<2x8xf32>) {
  %k = arith.constant 3 : index
  // CHECK: :3: error: hist.topk: the result needs 3 valid columns, found 8
  // CHECK-NEXT: %r:2 = hist.topk %src, %k
  %r:2 = hist.topk %src, %k : (!hist.tile<2x8xf32>, index) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @indices_are_si64(%src: !hist.tile<2x8xf32>) {
  %k = arith.constant 8 : index
  // CHECK: :3: error: hist.topk: the indices must have si32 or si64 elements, found si16
  // CHECK-NEXT: %r:2 = hist.topk %src, %k
  %r:2 = hist.topk %src, %k : (!hist.tile<2x8xf32>, index) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi16>)
  func.return
}

// -----

func.func @lengths_are_integers(%src: !hist.tile<2x8xf32>, %n: !hist.tile<2x1xf32>) {
  // CHECK: :3: error: hist.argsort: lengths must have integer elements, found f32
  // CHECK-NEXT: %r = hist.argsort %src lengths %n
  %r = hist.argsort %src lengths %n : (!hist.tile<2x8xf32>, !hist.tile<2x1xf32>) -> !hist.tile<2x8xsi64>
  func.return
}

// -----

func.func @argsort_keeps_the_rows(%src: !hist.tile<2x8xf32>) {
  // CHECK: :3: error: hist.argsort: the result needs 2 valid rows, found 1
  // CHECK-NEXT: %r = hist.argsort %src
  %r = hist.argsort %src : (!hist.tile<2x8xf32>) -> !hist.tile<1x8xsi64>
  func.return
}

// -----

func.func @counts_are_unsigned(%counts: !hist.tile<2x256xsi32>, %k: index) {
  // CHECK: :3: error: hist.find_bin: counts must have unsigned integer elements, found si32
  // CHECK-NEXT: %r:2 = hist.find_bin %counts, %k
  %r:2 = hist.find_bin %counts, %k : (!hist.tile<2x256xsi32>, index) -> (!hist.tile<2x1xui64>, !hist.tile<2x1xui64>)
  func.return
}

// -----

func.func @counts_have_every_bin(%counts: !hist.tile<2x255xui32>, %k: index) {
  // CHECK: :3: error: hist.find_bin: counts needs at least 256 valid columns, found 255
  // CHECK-NEXT: %r:2 = hist.find_bin %counts, %k
  %r:2 = hist.find_bin %counts, %k : (!hist.tile<2x255xui32>, index) -> (!hist.tile<2x1xui64>, !hist.tile<2x1xui64>)
  func.return
}

// -----

func.func @rank_is_not_negative(%counts: !hist.tile<2x256xui32>) {
  %k = arith.constant -2 : index
  // CHECK: :3: error: hist.find_bin: rank must not be negative, found -2
  // CHECK-NEXT: %r:2 = hist.find_bin %counts, %k
  %r:2 = hist.find_bin %counts, %k : (!hist.tile<2x256xui32>, index) -> (!hist.tile<2x1xui64>, !hist.tile<2x1xui64>)
  func.return
}

// -----

func.func @rank_covers_every_row(%counts: !hist.tile<3x256xui32>, %k: !hist.tile<2x1xui64>) {
  // CHECK: :3: error: hist.find_bin: rank needs 3 valid rows, found 2
  // CHECK-NEXT: %r:2 = hist.find_bin %counts, %k
  %r:2 = hist.find_bin %counts, %k : (!hist.tile<3x256xui32>, !hist.tile<2x1xui64>) -> (!hist.tile<3x1xui64>, !hist.tile<3x1xui64>)
  func.return
}

// -----

func.func @prefix_has_a_column(%counts: !hist.tile<2x256xui32>, %k: index, %p: !hist.tile<2x0xui8>) {
  // CHECK: :3: error: hist.find_bin: prefix needs a valid column, found 0
  // CHECK-NEXT: %r:2 = hist.find_bin %counts, %k prefix %p
  %r:2 = hist.find_bin %counts, %k prefix %p : (!hist.tile<2x256xui32>, index, !hist.tile<2x0xui8>) -> (!hist.tile<2x1xui64>, !hist.tile<2x1xui64>)
  func.return
}

// -----

func.func @bins_are_ui64(%counts: !hist.tile<2x256xui32>, %k: index) {
  // CHECK: :3: error: hist.find_bin: each result must have ui64 elements, found ui8
  // CHECK-NEXT: %r:2 = hist.find_bin %counts, %k
  %r:2 = hist.find_bin %counts, %k : (!hist.tile<2x256xui32>, index) -> (!hist.tile<2x1xui8>, !hist.tile<2x1xui64>)
  func.return
}

// -----

func.func @picked_key_is_wide_enough(%src: !hist.tile<2x8xf32>, %key: !hist.tile<2x1xui16>, %nth: !hist.tile<2x1xui64>) {
  // CHECK: :3: error: hist.pick: key must hold 32 bits, found ui16
  // CHECK-NEXT: %r = hist.pick %src, %key, %nth
  %r = hist.pick %src, %key, %nth : (!hist.tile<2x8xf32>, !hist.tile<2x1xui16>, !hist.tile<2x1xui64>) -> !hist.tile<2x1xf32>
  func.return
}

// -----

func.func @picked_rank_is_in_the_row(%src: !hist.tile<2x8xf32>, %key: !hist.tile<2x1xui64>, %nth: !hist.tile<2x1xui64>) {
  %k = arith.constant 9 : index
  // CHECK: :3: error: hist.pick: k is 9, but a row has only 8 elements
  // CHECK-NEXT: %r = hist.pick %src, %key, %nth rank %k
  %r = hist.pick %src, %key, %nth rank %k : (!hist.tile<2x8xf32>, !hist.tile<2x1xui64>, !hist.tile<2x1xui64>, index) -> !hist.tile<2x1xf32>
  func.return
}

// -----

func.func @nth_is_unsigned(%src: !hist.tile<2x8xf32>, %key: !hist.tile<2x1xui64>, %nth: !hist.tile<2x1xf32>) {
  // CHECK: :3: error: hist.pick: nth must have integer elements, found f32
  // CHECK-NEXT: %r = hist.pick %src, %key, %nth
  %r = hist.pick %src, %key, %nth : (!hist.tile<2x8xf32>, !hist.tile<2x1xui64>, !hist.tile<2x1xf32>) -> !hist.tile<2x1xf32>
  func.return
}

// -----

func.func @threshold_is_wide_enough(%src: !hist.tile<2x8xf32>, %key: !hist.tile<2x1xui8>, %ties: !hist.tile<2x1xui64>) {
  %k = arith.constant 8 : index
  // CHECK: :3: error: hist.collect: key must hold 32 bits, found ui8
  // CHECK-NEXT: %r:2 = hist.collect %src, %key, %ties, %k
  %r:2 = hist.collect %src, %key, %ties, %k : (!hist.tile<2x8xf32>, !hist.tile<2x1xui8>, !hist.tile<2x1xui64>, index) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @ties_are_unsigned(%src: !hist.tile<2x8xf32>, %key: !hist.tile<2x1xui64>, %ties: !hist.tile<2x1xf32>) {
  %k = arith.constant 8 : index
  // CHECK: :3: error: hist.collect: ties must have integer elements, found f32
  // CHECK-NEXT: %r:2 = hist.collect %src, %key, %ties, %k
  %r:2 = hist.collect %src, %key, %ties, %k : (!hist.tile<2x8xf32>, !hist.tile<2x1xui64>, !hist.tile<2x1xf32>, index) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @collected_k_is_not_negative(%src: !hist.tile<2x8xf32>, %key: !hist.tile<2x1xui64>, %ties: !hist.tile<2x1xui64>) {
  %k = arith.constant -1 : index
  // CHECK: :3: error: hist.collect: k must not be negative, found -1
  // CHECK-NEXT: %r:2 = hist.collect %src, %key, %ties, %k
  %r:2 = hist.collect %src, %key, %ties, %k : (!hist.tile<2x8xf32>, !hist.tile<2x1xui64>, !hist.tile<2x1xui64>, index) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @collected_k_is_in_the_row(%src: !hist.tile<2x8xf32>, %key: !hist.tile<2x1xui64>, %ties: !hist.tile<2x1xui64>) {
  %k = arith.constant 9 : index
  // CHECK: :3: error: hist.collect: k is 9, but a row has only 8 elements
  // CHECK-NEXT: %r:2 = hist.collect %src, %key, %ties, %k
  %r:2 = hist.collect %src, %key, %ties, %k : (!hist.tile<2x8xf32>, !hist.tile<2x1xui64>, !hist.tile<2x1xui64>, index) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @scattered_byte_exists(%src: !hist.tile<2x8xf32>, %counts: !hist.tile<2x256xui32>) {
  // CHECK: :3: error: hist.scatter: a f32 source has bytes 0 to 3, found byte 4
  // CHECK-NEXT: %r:2 = hist.scatter %src, %counts byte 4
  %r:2 = hist.scatter %src, %counts byte 4 : (!hist.tile<2x8xf32>, !hist.tile<2x256xui32>) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @counts_cover_every_row(%src: !hist.tile<2x8xf32>, %counts: !hist.tile<1x256xui32>) {
  // CHECK: :3: error: hist.scatter: counts needs 2 valid rows, found 1
  // CHECK-NEXT: %r:2 = hist.scatter %src, %counts byte 0
  %r:2 = hist.scatter %src, %counts byte 0 : (!hist.tile<2x8xf32>, !hist.tile<1x256xui32>) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @the_payload_keeps_its_type(%src: !hist.tile<2x8xf32>, %counts: !hist.tile<2x256xui32>, %c: !hist.tile<2x8xf32>) {
  // CHECK: :3: error: hist.scatter: the second result must have f32 elements, found si64
  // CHECK-NEXT: %r:2 = hist.scatter %src, %counts byte 0 carry %c
  %r:2 = hist.scatter %src, %counts byte 0 carry %c : (!hist.tile<2x8xf32>, !hist.tile<2x256xui32>, !hist.tile<2x8xf32>) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @carry_has_the_rows(%src: !hist.tile<2x8xf32>, %counts: !hist.tile<2x256xui32>, %c: !hist.tile<1x8xsi64>) {
  // CHECK: :3: error: hist.scatter: carry needs 2 valid rows, found 1
  // CHECK-NEXT: %r:2 = hist.scatter %src, %counts byte 0 carry %c
  %r:2 = hist.scatter %src, %counts byte 0 carry %c : (!hist.tile<2x8xf32>, !hist.tile<2x256xui32>, !hist.tile<1x8xsi64>) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}

// -----

func.func @carry_has_the_columns(%src: !hist.tile<2x8xf32>, %counts: !hist.tile<2x256xui32>, %c: !hist.tile<2x7xsi64>) {
  // CHECK: :3: error: hist.scatter: carry needs 8 valid columns, found 7
  // CHECK-NEXT: %r:2 = hist.scatter %src, %counts byte 0 carry %c
  %r:2 = hist.scatter %src, %counts byte 0 carry %c : (!hist.tile<2x8xf32>, !hist.tile<2x256xui32>, !hist.tile<2x7xsi64>) -> (!hist.tile<2x8xf32>, !hist.tile<2x8xsi64>)
  func.return
}
