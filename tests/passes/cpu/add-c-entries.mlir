// tests/backends/llvm/test_c_abi.py calls such entries from C, on several threads.
// RUN: tilehist-opt %s -p add-c-entries,add-c-entries | tilehist-opt | filecheck %s
// RUN: EXECUTE -p add-c-entries --function large 7 | EXPECT --check-prefix RESULT
// RESULT: 7

// CHECK:      func.func private @small.entry(%out: memref<?xi8>) attributes {tilehist.entry_of = @small, tilehist.scratch_home = "stack"}
// CHECK:      %scratch = memref.alloca() {{.*}} : memref<65536xi8>
// CHECK:      %[[CELLS:.*]] = memref.view %scratch
// CHECK-NEXT: func.call @small(%out, %[[CELLS]])
// CHECK-NOT:  entry_of = @small
func.func @small(%out: memref<?xi8>, %scratch: memref<?xi8>) attributes {tilehist.signature = {
    results = ["out: ui8[0, 0]"], scratch = ["1 * (65536 / 1 + 0)"]}} {
  func.return
}

// CHECK:      "memref.global"() {{.*}}"large.lock", type = memref<1xi32>, initial_value = dense<0>
// CHECK-NEXT: "memref.global"() {{.*}}"large.scratch", type = memref<65600xi8>
// CHECK-NEXT: func.func private @large.entry({{.*}} tilehist.scratch_home = "static"}
// CHECK:      scf.while
// CHECK-NEXT:   "memref.atomic_rmw"(%c1_i32, %lock,
// CHECK:      func.call @large(%src, %out,
// CHECK-NEXT: "memref.atomic_rmw"(%c0_i32, %lock,
// CHECK-NEXT: func.return
func.func @large(%src: memref<?xi8>, %out: memref<?xi8>, %scratch: memref<?xi8>) attributes {tilehist.signature = {
    arguments = ["src: ui8[1, 1]"], results = ["out: ui8[1, 1]"], scratch = ["1 * (65537 / 1 + 0)"]}} {
  %at = arith.constant 0 : index
  %cell = memref.load %src[%at] : memref<?xi8>
  memref.store %cell, %out[%at] : memref<?xi8>
  func.return
}

// The caller passes scratch whose size is known only at run time.
// CHECK-NOT: entry_of
func.func @sized(%n: index, %scratch: memref<?xi8>) attributes {tilehist.signature = {
    arguments = ["n: index"], scratch = ["1 * (n / 1 + 0)"]}} {
  func.return
}
