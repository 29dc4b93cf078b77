// RUN: DIAGNOSE | filecheck %s

func.func @wide_counters(%a: vector<64xi32>, %b: vector<256xi8>, %c: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.histograms: the counters must be vector<128xi16>, found vector<64xi32>
  %0 = ascend.histograms low, accumulate, %a, %b, %c : (vector<64xi32>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
  func.return
}

// -----

func.func @wide_source(%a: vector<128xi16>, %b: vector<128xi16>, %c: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.histograms: the source must be vector<256xi8>, found vector<128xi16>
  %0 = ascend.histograms low, accumulate, %a, %b, %c : (vector<128xi16>, vector<128xi16>, vector<256xi1>) -> vector<128xi16>
  func.return
}

// -----

func.func @mask_of_another_width(%a: vector<128xi16>, %b: vector<256xi8>, %c: vector<128xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.histograms: the mask must be vector<256xi1>, found vector<128xi1>
  %0 = ascend.histograms low, accumulate, %a, %b, %c : (vector<128xi16>, vector<256xi8>, vector<128xi1>) -> vector<128xi16>
  func.return
}

// -----

func.func @wide_counts(%a: vector<128xi16>, %b: vector<256xi8>, %c: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.histograms: the result must be vector<128xi16>, found vector<64xi32>
  %0 = ascend.histograms low, accumulate, %a, %b, %c : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<64xi32>
  func.return
}

// -----

func.func @short_mask() {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.create_mask: the result must have 256, 128, 64 or 32 lanes of i1
  %0 = ascend.create_mask : vector<16xi1>
  func.return
}

// -----

func.func @register_for_a_mask(%a: i32) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.update_mask: the result must have 256, 128, 64 or 32 lanes of i1
  %0, %1 = ascend.update_mask %a : (i32) -> (vector<256xi8>, i32)
  func.return
}

// -----

func.func @unpack_keeps_lanes(%a: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.unpack_mask: the result must have half the lanes of the mask
  %0 = ascend.unpack_mask low, %a : (vector<256xi1>) -> vector<256xi1>
  func.return
}

// -----

func.func @short_register(%a: i8) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.duplicate: the result must be a register of 256 bytes
  %0 = ascend.duplicate %a : (i8) -> vector<16xi8>
  func.return
}

// -----

func.func @scalar_of_another_width(%a: i16) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.duplicate: the scalar must be i8, found i16
  %0 = ascend.duplicate %a : (i16) -> vector<256xi8>
  func.return
}

// -----

func.func @start_of_another_width(%a: i8) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.arange: the start must be i16, found i8
  %0 = ascend.arange %a : (i8) -> vector<128xi16>
  func.return
}

// -----

func.func @adding_masks(%a: vector<256xi1>, %b: vector<256xi1>, %c: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.add: lhs must be a register of 256 bytes
  %0 = ascend.add %a, %b, %c : (vector<256xi1>, vector<256xi1>, vector<256xi1>) -> vector<256xi1>
  func.return
}

// -----

func.func @unlike_operands(%a: vector<256xi8>, %b: vector<128xi16>, %c: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.xor: rhs must be vector<256xi8>, found vector<128xi16>
  %0 = ascend.xor %a, %b, %c : (vector<256xi8>, vector<128xi16>, vector<256xi1>) -> vector<256xi8>
  func.return
}

// -----

func.func @unlike_mask(%a: vector<256xi8>, %b: vector<256xi8>, %c: vector<128xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.min: the mask must be vector<256xi1>
  %0 = ascend.min %a, %b, %c : (vector<256xi8>, vector<256xi8>, vector<128xi1>) -> vector<256xi8>
  func.return
}

// -----

func.func @wide_comparand(%a: vector<256xi8>, %b: i32, %c: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.compares: the scalar must be i8, found i32
  %0 = ascend.compares eq, %a, %b, %c : (vector<256xi8>, i32, vector<256xi1>) -> vector<256xi1>
  func.return
}

// -----

func.func @unlike_choices(%a: vector<256xi8>, %b: vector<128xi16>, %c: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.select: if_false must be vector<256xi8>
  %0 = ascend.select %a, %b, %c : (vector<256xi8>, vector<128xi16>, vector<256xi1>) -> vector<256xi8>
  func.return
}

// -----

func.func @interleaving_64_bits(%a: vector<32xi64>, %b: vector<32xi64>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.interleave: lhs must have lanes of at most 32 bits, found 64
  %0, %1 = ascend.interleave %a, %b : (vector<32xi64>, vector<32xi64>) -> (vector<32xi64>, vector<32xi64>)
  func.return
}

// -----

func.func @unlike_halves(%a: vector<256xi8>, %b: vector<256xi8>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.deinterleave: each result must be vector<256xi8>
  %0, %1 = ascend.deinterleave %a, %b : (vector<256xi8>, vector<256xi8>) -> (vector<256xi8>, vector<128xi16>)
  func.return
}

// -----

func.func @loading_a_mask(%a: !ascend.local<i16>, %b: i32) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.load: the result must be a register
  %0 = ascend.load %a, %b : (!ascend.local<i16>, i32) -> vector<256xi1>
  func.return
}

// -----

func.func @splitting_64_bits(%a: !ascend.local<i16>, %b: i32) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.load_deinterleaved: each result must have lanes of at most 32 bits
  %0, %1 = ascend.load_deinterleaved %a, %b : (!ascend.local<i16>, i32) -> (vector<32xi64>, vector<32xi64>)
  func.return
}

// -----

func.func @store_under_a_byte_mask(%a: !ascend.local<i16>, %b: i32, %c: vector<128xi16>, %d: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.store: the mask must be vector<128xi1>
  ascend.store %a, %b, %c, %d : !ascend.local<i16>, i32, vector<128xi16>, vector<256xi1>
  func.return
}

// -----

func.func @wide_indices(%a: !ascend.local<i16>, %b: vector<64xi32>, %c: vector<128xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.gather: the indices must be vector<128xi16>
  %0 = ascend.gather %a, %b, %c : (!ascend.local<i16>, vector<64xi32>, vector<128xi1>) -> vector<128xi16>
  func.return
}

// -----

func.func @squeezing_64_bits(%a: vector<32xi64>, %b: vector<32xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.squeeze: the source must have lanes of at most 32 bits
  %0 = ascend.squeeze %a, %b : (vector<32xi64>, vector<32xi1>) -> vector<32xi64>
  func.return
}

// -----

func.func @appending_other_elements(%a: !ascend.local<i16>, %b: vector<256xi8>, %c: !ascend.stream) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.append: the source must have the elements of !ascend.local<i16>
  ascend.append %a, %b, %c : !ascend.local<i16>, vector<256xi8>, !ascend.stream
  func.return
}

// -----

func.func @misaligned_buffer() {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.local_buffer: the address must be 0 or a positive multiple of 32, found 48
  %0 = ascend.local_buffer {address = 48, count = 1} : !ascend.local<i16>
  func.return
}

// -----

func.func @empty_buffer() {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.local_buffer: the count must be positive, found 0
  %0 = ascend.local_buffer {address = 0, count = 0} : !ascend.local<i16>
  func.return
}

// -----

func.func @local_floats() {
  // CHECK: :[[# @LINE + 1]]:{{[0-9]+}}: error: local memory holds i8, i16, i32 or i64, found f32
  %0 = ascend.local_buffer {address = 0, count = 1} : !ascend.local<f32>
  func.return
}

// -----

func.func @advance_changes_type(%a: !ascend.local<i16>, %b: index) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.advance: the result must be !ascend.local<i16>
  %0 = ascend.advance %a, %b : (!ascend.local<i16>, index) -> !ascend.local<i8>
  func.return
}

// -----

func.func @converting_copy(%a: !ascend.local<i16>, %b: memref<?xi8>, %c: index, %d: index) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.copy_in: both sides must have one element type
  ascend.copy_in %a, %b, %c, %d : !ascend.local<i16>, memref<?xi8>, index, index
  func.return
}

// -----

func.func @matrix(%a: !ascend.local<i16>, %b: memref<2x2xi16>, %c: index, %d: index) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.copy_out: global memory must have one dimension
  ascend.copy_out %a, %b, %c, %d : !ascend.local<i16>, memref<2x2xi16>, index, index
  func.return
}

// -----

func.func @value_of_another_width(%a: !ascend.local<i16>, %b: index) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.get_value: the result must be i16, found i8
  %0 = ascend.get_value %a, %b : (!ascend.local<i16>, index) -> i8
  func.return
}

// -----

func.func @flag_to_itself(%a: index) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.set_flag: a flag joins two single pipes, found v to v
  ascend.set_flag v to v, %a
  func.return
}

// -----

func.func @scalar_barrier() {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.barrier: pipe s runs in order
  ascend.barrier s
  func.return
}

// -----

func.func @product_of_bytes(%a: vector<256xi8>, %m: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.mul: lhs must have lanes of at least 16 bits
  %0 = ascend.mul %a, %a, %m : (vector<256xi8>, vector<256xi8>, vector<256xi1>) -> vector<256xi8>
  func.return
}

// -----

func.func @reduction_of_bytes(%a: vector<256xi8>, %m: vector<256xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.reduce: the source must have lanes of at least 16 bits
  %0 = ascend.reduce max, %a, %m : (vector<256xi8>, vector<256xi1>) -> vector<256xi8>
  func.return
}

// -----

func.func @sum_that_does_not_widen(%a: vector<128xi16>, %m: vector<128xi1>) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.reduce: the result must be vector<64xi32>
  %0 = ascend.reduce sum, %a, %m : (vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  func.return
}

// -----

func.func @store_of_another_width(%a: memref<?xi16>, %b: index, %c: i8) {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.set_value: the value must be i16, found i8
  ascend.set_value %a, %b, %c : memref<?xi16>, index, i8
  func.return
}
