// RUN: DIAGNOSE | filecheck %s

// The constraints on THISTOGRAM's manual page come first.

func.func @u16_has_two_bytes(%src: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.histogram: a ui16 source has bytes 0 to 1, found byte 2
  // CHECK-NEXT: %r = hist.histogram %src byte 2
  %r = hist.histogram %src byte 2 : (!hist.tile<2x8xui16>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @u32_has_four_bytes(%src: !hist.tile<2x8xui32>) {
  // CHECK: :3: error: hist.histogram: a ui32 source has bytes 0 to 3, found byte 4
  // CHECK-NEXT: %r = hist.histogram %src byte 4
  %r = hist.histogram %src byte 4 : (!hist.tile<2x8xui32>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @counts_are_unsigned(%src: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.histogram: the result must have unsigned integer elements, found si32
  // CHECK-NEXT: %r = hist.histogram %src byte 1
  %r = hist.histogram %src byte 1 : (!hist.tile<2x8xui16>) -> !hist.tile<2x256xsi32>
  func.return
}

// -----

func.func @idx_holds_bytes(%src: !hist.tile<2x8xui16>, %idx: !hist.tile<2x1xui16>) {
  // CHECK: :3: error: hist.histogram: idx must have ui8 elements, found ui16
  // CHECK-NEXT: %r = hist.histogram %src, %idx byte 0
  %r = hist.histogram %src, %idx byte 0 : (!hist.tile<2x8xui16>, !hist.tile<2x1xui16>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @lower_byte_needs_a_filter(%src: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.histogram: byte 0 of ui16 is filtered by the bytes above it: give an idx operand
  // CHECK-NEXT: %r = hist.histogram %src byte 0
  %r = hist.histogram %src byte 0 : (!hist.tile<2x8xui16>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @u16_idx_covers_every_row(%src: !hist.tile<2x8xui16>, %idx: !hist.tile<1x1xui8>) {
  // CHECK: :3: error: hist.histogram: idx needs 2 valid rows, found 1
  // CHECK-NEXT: %r = hist.histogram %src, %idx byte 0
  %r = hist.histogram %src, %idx byte 0 : (!hist.tile<2x8xui16>, !hist.tile<1x1xui8>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @u32_idx_covers_every_higher_byte(%src: !hist.tile<2x8xui32>, %idx: !hist.tile<3x1xui8, valid = [2, 1]>) {
  // CHECK: :3: error: hist.histogram: idx needs 3 valid rows, found 2
  // CHECK-NEXT: %r = hist.histogram %src, %idx byte 0
  %r = hist.histogram %src, %idx byte 0 : (!hist.tile<2x8xui32>, !hist.tile<3x1xui8, valid = [2, 1]>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @idx_has_a_column(%src: !hist.tile<2x8xui32>, %idx: !hist.tile<1x1xui8, valid = [1, 0]>) {
  // CHECK: :3: error: hist.histogram: idx needs a valid column, found 0
  // CHECK-NEXT: %r = hist.histogram %src, %idx byte 2
  %r = hist.histogram %src, %idx byte 2 : (!hist.tile<2x8xui32>, !hist.tile<1x1xui8, valid = [1, 0]>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @result_has_256_valid_columns(%src: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.histogram: the result needs at least 256 valid columns, found 255
  // CHECK-NEXT: %r = hist.histogram %src byte 1
  %r = hist.histogram %src byte 1 : (!hist.tile<2x8xui16>) -> !hist.tile<2x256xui32, valid = [2, 255]>
  func.return
}

// -----

func.func @result_covers_the_valid_rows(%src: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.histogram: the result needs at least 2 valid rows, found 1
  // CHECK-NEXT: %r = hist.histogram %src byte 1
  %r = hist.histogram %src byte 1 : (!hist.tile<2x8xui16>) -> !hist.tile<2x256xui32, valid = [1, 256]>
  func.return
}

// -----

func.func @result_stores_every_row(%src: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.histogram: the result needs 2 rows, but holds 1
  // CHECK-NEXT: %r = hist.histogram %src byte 1
  %r = hist.histogram %src byte 1 : (!hist.tile<2x8xui16>) -> !hist.tile<1x256xui32, valid = [?, 256]>
  func.return
}

// -----

func.func @result_stores_256_counts(%src: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.histogram: the result needs 256 columns, but holds 128
  // CHECK-NEXT: %r = hist.histogram %src byte 1
  %r = hist.histogram %src byte 1 : (!hist.tile<2x8xui16>) -> !hist.tile<2x128xui32, valid = [2, ?]>
  func.return
}

// -----

func.func @result_is_within_the_limit(%src: !hist.tile<1099511627776x1xui8>) {
  // CHECK: :3: error: hist.histogram: a tile holds at most 1,099,511,627,776 elements, found 1099511627776 x 256
  // CHECK-NEXT: %r = hist.histogram %src byte 0
  %r = hist.histogram %src byte 0 : (!hist.tile<1099511627776x1xui8>) -> !hist.tile<?x256xui32>
  func.return
}

// -----

func.func @one_filter(%src: !hist.tile<2x8xui16>, %idx: !hist.tile<2x1xui8>) {
  // CHECK: :3: error: hist.histogram: give only one of an idx operand, `prefix` and `unfiltered`
  // CHECK-NEXT: %r = hist.histogram %src, %idx byte 0 unfiltered
  %r = hist.histogram %src, %idx byte 0 unfiltered : (!hist.tile<2x8xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @prefix_is_wide_enough(%src: !hist.tile<2x8xui32>, %p: !hist.tile<2x1xui16>) {
  // CHECK: :3: error: hist.histogram: prefix must hold 24 bits, found ui16
  // CHECK-NEXT: %r = hist.histogram %src byte 0 prefix %p
  %r = hist.histogram %src byte 0 prefix %p : (!hist.tile<2x8xui32>, !hist.tile<2x1xui16>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @prefix_is_unsigned(%src: !hist.tile<2x8xui16>, %p: !hist.tile<2x1xf32>) {
  // CHECK: :3: error: hist.histogram: prefix must have integer elements, found f32
  // CHECK-NEXT: %r = hist.histogram %src byte 0 prefix %p
  %r = hist.histogram %src byte 0 prefix %p : (!hist.tile<2x8xui16>, !hist.tile<2x1xf32>) -> !hist.tile<2x256xui32>
  func.return
}

// -----

func.func @lengths_cover_every_row(%src: !hist.tile<3x8xui16>, %n: !hist.tile<2x1xui32>) {
  // CHECK: :3: error: hist.histogram: lengths needs 3 valid rows, found 2
  // CHECK-NEXT: %r = hist.histogram %src byte 1 lengths %n
  %r = hist.histogram %src byte 1 lengths %n : (!hist.tile<3x8xui16>, !hist.tile<2x1xui32>) -> !hist.tile<3x256xui32>
  func.return
}

// -----

func.func @add_is_unsigned(%a: !hist.tile<1x4xf32>, %b: !hist.tile<1x4xf32>) {
  // CHECK: :3: error: hist.add: lhs must have unsigned integer elements, found f32
  // CHECK-NEXT: %r = hist.add %a, %b
  %r = hist.add %a, %b : (!hist.tile<1x4xf32>, !hist.tile<1x4xf32>) -> !hist.tile<1x4xf32>
  func.return
}

// -----

func.func @add_has_one_element_type(%a: !hist.tile<2x8xui16>, %b: !hist.tile<2x8xui32>) {
  // CHECK: :3: error: hist.add: rhs must have ui16 elements, found ui32
  // CHECK-NEXT: %r = hist.add %a, %b
  %r = hist.add %a, %b : (!hist.tile<2x8xui16>, !hist.tile<2x8xui32>) -> !hist.tile<2x8xui16>
  func.return
}

// -----

func.func @add_does_not_widen(%a: !hist.tile<2x8xui16>, %b: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.add: the result must have ui16 elements, found ui32
  // CHECK-NEXT: %r = hist.add %a, %b
  %r = hist.add %a, %b : (!hist.tile<2x8xui16>, !hist.tile<2x8xui16>) -> !hist.tile<2x8xui32>
  func.return
}

// -----

func.func @add_has_equal_rows(%a: !hist.tile<2x8xui16>, %b: !hist.tile<3x8xui16>) {
  // CHECK: :3: error: hist.add: rhs needs 2 valid rows, found 3
  // CHECK-NEXT: %r = hist.add %a, %b
  %r = hist.add %a, %b : (!hist.tile<2x8xui16>, !hist.tile<3x8xui16>) -> !hist.tile<2x8xui16>
  func.return
}

// -----

func.func @add_has_equal_columns(%a: !hist.tile<2x8xui16>, %b: !hist.tile<2x7xui16>) {
  // CHECK: :3: error: hist.add: rhs needs 8 valid columns, found 7
  // CHECK-NEXT: %r = hist.add %a, %b
  %r = hist.add %a, %b : (!hist.tile<2x8xui16>, !hist.tile<2x7xui16>) -> !hist.tile<2x8xui16>
  func.return
}

// -----

func.func @copy_does_not_convert(%a: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.copy: the result must have ui16 elements, found ui32
  // CHECK-NEXT: %r = hist.copy %a
  %r = hist.copy %a : (!hist.tile<2x8xui16>) -> !hist.tile<2x8xui32>
  func.return
}

// -----

func.func @copy_keeps_the_valid_region(%a: !hist.tile<2x8xui16>) {
  // CHECK: :3: error: hist.copy: the result needs 8 valid columns, found 9
  // CHECK-NEXT: %r = hist.copy %a
  %r = hist.copy %a : (!hist.tile<2x8xui16>) -> !hist.tile<2x9xui16>
  func.return
}
