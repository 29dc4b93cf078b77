// RUN: ROUNDTRIP

// CHECK-LABEL: func.func private @registers
// CHECK-SAME: attributes {ascend.vector_function}
func.func private @registers(%p: !ascend.local<i16>, %n: i32, %b: i8, %w: i16) attributes {ascend.vector_function} {
  // CHECK-NEXT: %all = ascend.create_mask : vector<256xi1>
  %all = ascend.create_mask : vector<256xi1>
  // CHECK-NEXT: %tail, %rest = ascend.update_mask %n : (i32) -> (vector<256xi1>, i32)
  %tail, %rest = ascend.update_mask %n : (i32) -> (vector<256xi1>, i32)
  // CHECK-NEXT: %half = ascend.unpack_mask high, %tail : (vector<256xi1>) -> vector<128xi1>
  %half = ascend.unpack_mask high, %tail : (vector<256xi1>) -> vector<128xi1>
  // CHECK-NEXT: %same = ascend.duplicate %b : (i8) -> vector<256xi8>
  %same = ascend.duplicate %b : (i8) -> vector<256xi8>
  // CHECK-NEXT: %ramp = ascend.arange %w : (i16) -> vector<128xi16>
  %ramp = ascend.arange %w : (i16) -> vector<128xi16>
  // CHECK-NEXT: %old = ascend.load %p, %n : (!ascend.local<i16>, i32) -> vector<128xi16>
  %old = ascend.load %p, %n : (!ascend.local<i16>, i32) -> vector<128xi16>
  // CHECK-NEXT: %lo, %hi = ascend.load_deinterleaved %p, %n :
  %lo, %hi = ascend.load_deinterleaved %p, %n : (!ascend.local<i16>, i32) -> (vector<256xi8>, vector<256xi8>)
  // CHECK-NEXT: %hit = ascend.compares ge, %hi, %b, %tail :
  %hit = ascend.compares ge, %hi, %b, %tail : (vector<256xi8>, i8, vector<256xi1>) -> vector<256xi1>
  // CHECK-NEXT: %new = ascend.histograms high, frequency, %old, %lo, %hit : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
  %new = ascend.histograms high, frequency, %old, %lo, %hit : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
  // CHECK-NEXT: %sum = ascend.add %lo, %hi, %all :
  %sum = ascend.add %lo, %hi, %all : (vector<256xi8>, vector<256xi8>, vector<256xi1>) -> vector<256xi8>
  // CHECK-NEXT: %least = ascend.min %lo, %hi, %all :
  %least = ascend.min %lo, %hi, %all : (vector<256xi8>, vector<256xi8>, vector<256xi1>) -> vector<256xi8>
  // CHECK-NEXT: %any = ascend.or %hit, %tail, %all :
  %any = ascend.or %hit, %tail, %all : (vector<256xi1>, vector<256xi1>, vector<256xi1>) -> vector<256xi1>
  // CHECK-NEXT: %flip = ascend.xor %lo, %same, %all :
  %flip = ascend.xor %lo, %same, %all : (vector<256xi8>, vector<256xi8>, vector<256xi1>) -> vector<256xi8>
  // CHECK-NEXT: %pick = ascend.select %lo, %hi, %any :
  %pick = ascend.select %lo, %hi, %any : (vector<256xi8>, vector<256xi8>, vector<256xi1>) -> vector<256xi8>
  // CHECK-NEXT: %x, %y = ascend.interleave %lo, %hi :
  %x, %y = ascend.interleave %lo, %hi : (vector<256xi8>, vector<256xi8>) -> (vector<256xi8>, vector<256xi8>)
  // CHECK-NEXT: %even, %odd = ascend.deinterleave %x, %y :
  %even, %odd = ascend.deinterleave %x, %y : (vector<256xi8>, vector<256xi8>) -> (vector<256xi8>, vector<256xi8>)
  // CHECK-NEXT: %words = ascend.gather %p, %ramp, %half :
  %words = ascend.gather %p, %ramp, %half : (!ascend.local<i16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: ascend.store %p, %n, %new, %half : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
  ascend.store %p, %n, %new, %half : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
  // CHECK-NEXT: %sub = ascend.sub %old, %ramp, %half :
  %sub = ascend.sub %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %mul = ascend.mul %old, %ramp, %half :
  %mul = ascend.mul %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %div = ascend.div %old, %ramp, %half :
  %div = ascend.div %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %shift_left = ascend.shift_left %old, %ramp, %half :
  %shift_left = ascend.shift_left %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %shift_right = ascend.shift_right %old, %ramp, %half :
  %shift_right = ascend.shift_right %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %max = ascend.max %old, %ramp, %half :
  %max = ascend.max %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %and = ascend.and %old, %ramp, %half :
  %and = ascend.and %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %less = ascend.compare lt, %old, %ramp, %half :
  %less = ascend.compare lt, %old, %ramp, %half : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi1>
  // CHECK-NEXT: %total = ascend.reduce sum, %old, %half :
  %total = ascend.reduce sum, %old, %half : (vector<128xi16>, vector<128xi1>) -> vector<64xi32>
  // CHECK-NEXT: %first = ascend.broadcast %old, %half :
  %first = ascend.broadcast %old, %half : (vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %before = ascend.unsqueeze %half :
  %before = ascend.unsqueeze %half : (vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: %moved = ascend.permute %old, %ramp :
  %moved = ascend.permute %old, %ramp : (vector<128xi16>, vector<128xi16>) -> vector<128xi16>
  // CHECK-NEXT: ascend.memory_barrier
  ascend.memory_barrier
  // CHECK-NEXT: %stream = ascend.open_stream
  %stream = ascend.open_stream
  // CHECK-NEXT: %kept = ascend.squeeze %ramp, %half :
  %kept = ascend.squeeze %ramp, %half : (vector<128xi16>, vector<128xi1>) -> vector<128xi16>
  // CHECK-NEXT: ascend.append %p, %kept, %stream : !ascend.local<i16>, vector<128xi16>, !ascend.stream
  ascend.append %p, %kept, %stream : !ascend.local<i16>, vector<128xi16>, !ascend.stream
  // CHECK-NEXT: ascend.flush %p, %stream :
  ascend.flush %p, %stream : !ascend.local<i16>, !ascend.stream
  func.return
}

// CHECK-LABEL: func.func @kernel
func.func @kernel(%m: memref<?xi32>, %n: index) {
  // CHECK-NEXT: %core = ascend.core_index
  %core = ascend.core_index
  // CHECK-NEXT: %cores = ascend.core_count
  %cores = ascend.core_count
  // CHECK-NEXT: %bytes = ascend.stream_bytes
  %bytes = ascend.stream_bytes
  // CHECK-NEXT: %local = ascend.local_buffer {address = 64 : i64, count = 512 : i64} : !ascend.local<i32>
  %local = ascend.local_buffer {address = 64, count = 512} : !ascend.local<i32>
  // CHECK-NEXT: %slot = ascend.advance %local, %n :
  %slot = ascend.advance %local, %n : (!ascend.local<i32>, index) -> !ascend.local<i32>
  // CHECK-NEXT: ascend.copy_in %slot, %m, %core, %n : !ascend.local<i32>, memref<?xi32>, index, index
  ascend.copy_in %slot, %m, %core, %n : !ascend.local<i32>, memref<?xi32>, index, index
  // CHECK-NEXT: ascend.set_flag mte2 to s, %n
  ascend.set_flag mte2 to s, %n
  // CHECK-NEXT: ascend.wait_flag mte2 to s, %n
  ascend.wait_flag mte2 to s, %n
  // CHECK-NEXT: %value = ascend.get_value %slot, %n : (!ascend.local<i32>, index) -> i32
  %value = ascend.get_value %slot, %n : (!ascend.local<i32>, index) -> i32
  // CHECK-NEXT: ascend.copy_out %slot, %m, %core, %n :
  ascend.copy_out %slot, %m, %core, %n : !ascend.local<i32>, memref<?xi32>, index, index
  // CHECK-NEXT: ascend.barrier all
  ascend.barrier all
  func.return
}

// CHECK-LABEL: func.func @scalar_unit
func.func @scalar_unit(%memory: memref<?xi32>, %at: index) {
  // CHECK-NEXT: %value = ascend.read_global %memory, %at : (memref<?xi32>, index) -> i32
  %value = ascend.read_global %memory, %at : (memref<?xi32>, index) -> i32
  // CHECK-NEXT: ascend.sync_all
  ascend.sync_all
  // CHECK-NEXT: ascend.set_value %memory, %at, %value : memref<?xi32>, index, i32
  ascend.set_value %memory, %at, %value : memref<?xi32>, index, i32
  func.return
}
