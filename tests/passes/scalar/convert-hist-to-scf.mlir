// RUN: tilehist-opt %s --split-input-file -p convert-hist-to-scf | filecheck %s

// One op becomes loops in its own function. Static sizes leave no parameter behind.
// CHECK: module attributes {tilehist.target = "scalar"}
// CHECK: func.func @low_byte(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>)
// CHECK-SAME: arguments = ["src: ui16[8, 128] valid [2, 100]", "idx: ui8[2, 1]"]
// CHECK-SAME: results = ["result0: ui32[2, 256]"]
// CHECK: %counts = memref.alloca() {{.*}} : memref<257xi32>
// CHECK: scf.for %row = %c0 to %c2
// CHECK: memref.load %idx[%row]
// CHECK: scf.for %col = %c0 to %c100
// A key that fails the filter goes to bin 256, without a branch.
// CHECK: arith.xori %{{.*}}, %prefix : i16
// CHECK-NEXT: arith.minui %{{.*}}, %c256_i16
// CHECK-NOT: scf.if
// CHECK: scf.for %bin = %c0 to %c256 step %c1 iter_args(
// CHECK: memref.store %{{.*}}, %result0
// CHECK-NOT: hist.histogram
func.func @low_byte(%src: !hist.tile<8x128xui16, valid = [2, 100]>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32> {
  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<8x128xui16, valid = [2, 100]>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>
  func.return %dst : !hist.tile<2x256xui32>
}

// -----

// Run-time sizes follow their tile, and what they must satisfy is kept for the caller to check.
// CHECK: func.func @padded(%src: memref<?xi8>, %src_rows: index, %src_cols: index, %result0: memref<?xi16>)
// CHECK-SAME: requires = ["src.rows <= 4: the result needs at least {small} valid rows, found {large}"]
// CHECK: scf.for %row = %c0 to %src_rows
// CHECK: scf.for %col = %c0 to %src_cols
// CHECK: memref.store %c-1_i16, %result0
func.func @padded(%src: !hist.tile<?x?xui8>) -> !hist.tile<4x256xui16> {
  %dst = hist.histogram %src byte 0 pad max : (!hist.tile<?x?xui8>) -> !hist.tile<4x256xui16>
  func.return %dst : !hist.tile<4x256xui16>
}

// -----

// Tiles between ops lie in the scratch, which is reused, and like ops share one function.
// CHECK: func.func @sum(
// CHECK-SAME: %scratch: memref<?xi8>)
// CHECK-SAME: scratch = ["4 * (2 * 256 / 1 + 0)", "4 * (2 * 256 / 1 + 0)", "4 * (2 * 256 / 1 + 0)"]
// CHECK: %[[FIRST:.*]] = memref.view %scratch[%c0]
// CHECK-NEXT: func.call @histogram(%a, %[[FIRST]])
// CHECK-NEXT: %[[SECOND:.*]] = memref.view %scratch[%c2048]
// CHECK-NEXT: func.call @histogram(%b, %[[SECOND]])
// CHECK-NEXT: %[[THIRD:.*]] = memref.view %scratch[%c4096]
// CHECK-NEXT: func.call @add(%[[FIRST]], %[[SECOND]], %[[THIRD]])
// CHECK-NEXT: func.call @histogram(%c, %[[SECOND]])
// CHECK-NEXT: func.call @add(%[[THIRD]], %[[SECOND]], %result0)
// A returned argument is copied.
// CHECK-NEXT: func.call @copy(%a, %result1)
// CHECK: func.func private @histogram(
// CHECK-NOT: func.func private @histogram
!keys = !hist.tile<2x9xui8>
!counts = !hist.tile<2x256xui32>
func.func @sum(%a: !keys, %b: !keys, %c: !keys) -> (!counts, !keys) {
  %of_a = hist.histogram %a byte 0 : (!keys) -> !counts
  %of_b = hist.histogram %b byte 0 : (!keys) -> !counts
  %of_both = hist.add %of_a, %of_b : (!counts, !counts) -> !counts
  %of_c = hist.histogram %c byte 0 : (!keys) -> !counts
  %of_all = hist.add %of_both, %of_c : (!counts, !counts) -> !counts
  func.return %of_all, %a : !counts, !keys
}
