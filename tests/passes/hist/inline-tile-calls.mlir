// RUN: tilehist-opt %s -p inline-tile-calls | filecheck %s
// RUN: tilehist-opt %s -p convert-hist-to-scf | filecheck %s --check-prefix=LOWERED

!keys = !hist.tile<2x9xui16>
!counts = !hist.tile<2x256xui32>

// CHECK-NOT: @top_byte
func.func private @top_byte(%src: !keys) -> !counts {
  %dst = hist.histogram %src byte 1 : (!keys) -> !counts
  func.return %dst : !counts
}

// A public function stays, though it is called.
// CHECK-LABEL: func.func @both
// CHECK-NEXT: %[[A:.*]] = hist.histogram %a byte 1
// CHECK-NEXT: %[[B:.*]] = hist.histogram %b byte 1
// CHECK-NEXT: %sum = hist.add %[[A]], %[[B]]
// CHECK-NEXT: func.return %sum, %b
func.func @both(%a: !keys, %b: !keys) -> (!counts, !keys) {
  %of_a = func.call @top_byte(%a) : (!keys) -> !counts
  %of_b = func.call @top_byte(%b) : (!keys) -> !counts
  %sum = hist.add %of_a, %of_b : (!counts, !counts) -> !counts
  func.return %sum, %b : !counts, !keys
}

// CHECK-LABEL: func.func @twice
// CHECK-COUNT-2: hist.histogram %src byte 1
// CHECK-NEXT: %sum = hist.add
// CHECK-NEXT: func.return %sum, %src
func.func @twice(%src: !keys) -> (!counts, !keys) {
  %counts, %same = func.call @both(%src, %src) : (!keys, !keys) -> (!counts, !keys)
  func.return %counts, %same : !counts, !keys
}

// LOWERED-NOT: @top_byte
// LOWERED: func.func @both(%a: memref<?xi16>, %b: memref<?xi16>,
// LOWERED: func.func @twice(%src: memref<?xi16>,
// LOWERED-NOT: @both
