// RUN: DIAGNOSE | filecheck %s

func.func @lanes_are_integers(%a: vector<8xf32>, %b: vector<8xf32>) {
  // CHECK: :3: error: vec.cmp: lhs must be a 1-D vector of integers, found vector<8xf32>
  // CHECK-NEXT: %r = vec.cmp eq, %a, %b
  %r = vec.cmp eq, %a, %b : (vector<8xf32>, vector<8xf32>) -> vector<8xi1>
  func.return
}

// -----

func.func @compared_types_agree(%a: vector<8xi8>, %b: vector<8xi16>) {
  // CHECK: :3: error: vec.cmp: rhs must be vector<8xi8>, found vector<8xi16>
  // CHECK-NEXT: %r = vec.cmp eq, %a, %b
  %r = vec.cmp eq, %a, %b : (vector<8xi8>, vector<8xi16>) -> vector<8xi1>
  func.return
}

// -----

func.func @comparison_gives_a_mask(%a: vector<8xi8>, %b: vector<8xi8>) {
  // CHECK: :3: error: vec.cmp: the result must be vector<8xi1>, found vector<8xi8>
  // CHECK-NEXT: %r = vec.cmp eq, %a, %b
  %r = vec.cmp eq, %a, %b : (vector<8xi8>, vector<8xi8>) -> vector<8xi8>
  func.return
}

// -----

func.func @mask_has_the_lanes(%m: vector<4xi1>, %a: vector<8xi8>, %b: vector<8xi8>) {
  // CHECK: :3: error: vec.select: the mask must be vector<8xi1>, found vector<4xi1>
  // CHECK-NEXT: %r = vec.select %m, %a, %b
  %r = vec.select %m, %a, %b : (vector<4xi1>, vector<8xi8>, vector<8xi8>) -> vector<8xi8>
  func.return
}

// -----

func.func @first_choice_is_the_result_type(%m: vector<8xi1>, %a: vector<8xi16>, %b: vector<8xi8>) {
  // CHECK: :3: error: vec.select: if_true must be vector<8xi8>, found vector<8xi16>
  // CHECK-NEXT: %r = vec.select %m, %a, %b
  %r = vec.select %m, %a, %b : (vector<8xi1>, vector<8xi16>, vector<8xi8>) -> vector<8xi8>
  func.return
}

// -----

func.func @second_choice_is_the_result_type(%m: vector<8xi1>, %a: vector<8xi8>, %b: vector<8xi16>) {
  // CHECK: :3: error: vec.select: if_false must be vector<8xi8>, found vector<8xi16>
  // CHECK-NEXT: %r = vec.select %m, %a, %b
  %r = vec.select %m, %a, %b : (vector<8xi1>, vector<8xi8>, vector<8xi16>) -> vector<8xi8>
  func.return
}

// -----

func.func @one_dimension(%a: vector<2x4xi8>) {
  // CHECK: :3: error: vec.resize: the source must be a 1-D vector of integers, found vector<2x4xi8>
  // CHECK-NEXT: %r = vec.resize %a
  %r = vec.resize %a : (vector<2x4xi8>) -> vector<2x4xi16>
  func.return
}

// -----

func.func @resize_keeps_the_lanes(%a: vector<8xi8>) {
  // CHECK: :3: error: vec.resize: the result must be vector<8xi16>, found vector<[8]xi16>
  // CHECK-NEXT: %r = vec.resize %a
  %r = vec.resize %a : (vector<8xi8>) -> vector<[8]xi16>
  func.return
}

// -----

func.func @resize_changes_the_width(%a: vector<8xi8>) {
  // CHECK: :3: error: vec.resize: the result's elements must differ in width from the source's
  // CHECK-NEXT: %r = vec.resize %a
  %r = vec.resize %a : (vector<8xi8>) -> vector<8xi8>
  func.return
}

// -----

func.func @one_amount_per_lane(%a: vector<8xi8>, %b: vector<8xi16>) {
  // CHECK: :3: error: vec.rotate: the amount must be vector<8xi8>, found vector<8xi16>
  // CHECK-NEXT: %r = vec.rotate %a, %b
  %r = vec.rotate %a, %b : (vector<8xi8>, vector<8xi16>) -> vector<8xi8>
  func.return
}

// -----

func.func @rotation_keeps_the_type(%a: vector<8xi8>, %b: vector<8xi8>) {
  // CHECK: :3: error: vec.rotate: the result must be vector<8xi8>, found vector<8xi16>
  // CHECK-NEXT: %r = vec.rotate %a, %b
  %r = vec.rotate %a, %b : (vector<8xi8>, vector<8xi8>) -> vector<8xi16>
  func.return
}

// -----

func.func @one_bit_per_lane(%m: vector<8xi1>) {
  // CHECK: :3: error: vec.to_bits: the mask must be vector<16xi1>, found vector<8xi1>
  // CHECK-NEXT: %r = vec.to_bits %m
  %r = vec.to_bits %m : (vector<8xi1>) -> i16
  func.return
}

// -----

func.func @one_lane_per_bit(%bits: i8) {
  // CHECK: :3: error: vec.from_bits: the mask must be vector<8xi1>, found vector<[8]xi1>
  // CHECK-NEXT: %r = vec.from_bits %bits
  %r = vec.from_bits %bits : (i8) -> vector<[8]xi1>
  func.return
}

// -----

func.func @steps_are_integers() {
  // CHECK: :3: error: vec.step: the result must be a 1-D vector of integers, found vector<4xf32>
  // CHECK-NEXT: %r = vec.step
  %r = vec.step : vector<4xf32>
  func.return
}

// -----

func.func @prefetch_is_flat(%buffer: memref<2x4xi8>, %i: index) {
  // CHECK: :3: error: vec.prefetch: the buffer must have one dimension, found memref<2x4xi8>
  // CHECK-NEXT: vec.prefetch %buffer
  vec.prefetch %buffer[%i] : memref<2x4xi8>
  func.return
}

// -----

func.func @cmpf_takes_floats(%a: vector<4xi32>) {
  // CHECK: :3: error: vec.cmpf: lhs must be a 1-D vector of floats, found vector<4xi32>
  %r = vec.cmpf olt, %a, %a : (vector<4xi32>, vector<4xi32>) -> vector<4xi1>
  func.return
}

// -----

func.func @conversions_keep_the_lanes(%a: vector<4xi32>) {
  // CHECK: :3: error: vec.sitofp: the result must be vector<4xf64>, found vector<2xf64>
  %r = vec.sitofp %a : (vector<4xi32>) -> vector<2xf64>
  func.return
}

// -----

func.func @positions_are_wide(%buffer: memref<?xi8>, %i: index, %at: vector<4xi8>, %mask: vector<4xi1>) {
  // CHECK: :3: error: vec.gather: the positions must have 32 or 64 bits, found vector<4xi8>
  %r = vec.gather %buffer[%i] [%at], %mask : memref<?xi8>, vector<4xi8>, vector<4xi1> into vector<4xi8>
  func.return
}
