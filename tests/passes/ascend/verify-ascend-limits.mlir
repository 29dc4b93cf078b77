// RUN: DIAGNOSE -p verify-ascend-limits | filecheck %s

func.func @too_much_local_memory() {
  %fits = ascend.local_buffer {address = 0, count = 126976} : !ascend.local<i16>
  // CHECK: :[[# @LINE + 1]]:3: error: this buffer ends at byte 253,984, but local memory has 253,952
  %0 = ascend.local_buffer {address = 32, count = 126976} : !ascend.local<i16>
  func.return
}

// -----

func.func @reserved_flag() {
  %event = arith.constant 6 : index
  // CHECK: :[[# @LINE + 1]]:3: error: flags are numbered 0 to 5, found 6
  ascend.set_flag v to s, %event
  func.return
}

// -----

// The masks are last read early in the loop, but its next turn needs them again.
func.func @nine_masks(%p: !ascend.local<i16>, %at: i32, %n: i16) attributes {ascend.vector_function} {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  %m0 = ascend.create_mask : vector<128xi1>
  %m1 = ascend.create_mask : vector<128xi1>
  %m2 = ascend.create_mask : vector<128xi1>
  %m3 = ascend.create_mask : vector<128xi1>
  %m4 = ascend.create_mask : vector<128xi1>
  %m5 = ascend.create_mask : vector<128xi1>
  %m6 = ascend.create_mask : vector<128xi1>
  %m7 = ascend.create_mask : vector<128xi1>
  %r = ascend.duplicate %n : (i16) -> vector<128xi16>
  scf.for %i = %zero to %n step %one : i16 {
    ascend.store %p, %at, %r, %m0 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    ascend.store %p, %at, %r, %m1 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    ascend.store %p, %at, %r, %m2 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    ascend.store %p, %at, %r, %m3 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    ascend.store %p, %at, %r, %m4 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    ascend.store %p, %at, %r, %m5 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    ascend.store %p, %at, %r, %m6 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    ascend.store %p, %at, %r, %m7 : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
    // CHECK: :[[# @LINE + 1]]:5: error: 9 mask registers are live here, but the core has 8
    %ninth = ascend.create_mask : vector<128xi1>
    ascend.store %p, %at, %r, %ninth : !ascend.local<i16>, i32, vector<128xi16>, vector<128xi1>
  }
  func.return
}

// -----

// CHECK: :[[# @LINE + 1]]:1: error: a vector function takes local pointers and scalars, found memref<?xi8>
func.func @global_memory(%m: memref<?xi8>) attributes {ascend.vector_function} {
  func.return
}

// -----

// CHECK: :[[# @LINE + 1]]:1: error: a vector function returns nothing
func.func @with_a_result(%n: i16) -> i16 attributes {ascend.vector_function} {
  func.return %n : i16
}

// -----

func.func @barrier_inside() attributes {ascend.vector_function} {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.barrier cannot stand in a vector function
  ascend.barrier v
  func.return
}

// -----

func.func @registers_in_a_kernel() attributes {tilehist.signature = {}} {
  // CHECK: :[[# @LINE + 1]]:3: error: ascend.create_mask must stand in a function marked ascend.vector_function
  %0 = ascend.create_mask : vector<256xi1>
  func.return
}

// -----

func.func @wide_counter(%n: index) attributes {ascend.vector_function} {
  // CHECK: :[[# @LINE + 1]]:3: error: a hardware loop counts in i16, found index
  scf.for %i = %n to %n step %n {
  }
  func.return
}

// -----

func.func @late_start(%n: i16) attributes {ascend.vector_function} {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  // CHECK: :[[# @LINE + 1]]:3: error: a hardware loop counts from the constant 0 in steps of the constant 1
  scf.for %i = %one to %n step %one : i16 {
  }
  func.return
}

// -----

func.func @too_many_turns() attributes {ascend.vector_function} {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  %n = arith.constant 40000 : i16
  // CHECK: :[[# @LINE + 1]]:3: error: a hardware loop here turns at most 32,767 times
  scf.for %i = %zero to %n step %one : i16 {
  }
  func.return
}

// -----

func.func @branch_in_a_loop(%n: i16, %c: i1) attributes {ascend.vector_function} {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  scf.for %i = %zero to %n step %one : i16 {
    // CHECK: :[[# @LINE + 1]]:5: error: a hardware loop holds no branch or select, found scf.if
    scf.if %c {
    }
  }
  func.return
}

// -----

func.func @triangle(%n: i16) attributes {ascend.vector_function} {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  scf.for %i = %zero to %n step %one : i16 {
    // CHECK: :[[# @LINE + 1]]:5: error: a hardware loop cannot be bounded by the counter of another
    scf.for %j = %zero to %i step %one : i16 {
    }
  }
  func.return
}

// -----

func.func @five_deep(%n: i16) attributes {ascend.vector_function} {
  %zero = arith.constant 0 : i16
  %one = arith.constant 1 : i16
  scf.for %i = %zero to %n step %one : i16 {
    scf.for %j = %zero to %n step %one : i16 {
      scf.for %k = %zero to %n step %one : i16 {
        scf.for %l = %zero to %n step %one : i16 {
          // CHECK: :[[# @LINE + 1]]:11: error: hardware loops nest at most 4 deep
          scf.for %m = %zero to %n step %one : i16 {
          }
        }
      }
    }
  }
  func.return
}

// -----

// CHECK: error: a function that launches kernels only passes its arguments to them, found ascend.core_index
func.func @on_the_host() {
  %core = ascend.core_index
  func.call @kernel(%core) : (index) -> ()
  func.return
}
func.func private @kernel(%core: index) attributes {ascend.kernel} {
  func.return
}
