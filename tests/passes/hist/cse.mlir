// RUN: tilehist-opt %s -p cse | filecheck %s
// RUN: tilehist check %s -p cse --target scalar --function repeated
// RUN: tilehist check %s -p cse --target scalar --function other_casts

!keys = !hist.tile<2x9xui32>
!counts = !hist.tile<2x256xui32>

// CHECK-LABEL: @repeated
// CHECK-NEXT: %a = hist.histogram
// CHECK-NEXT: hist.add %a, %a
func.func @repeated(%src: !keys) -> !counts {
  %a = hist.histogram %src byte 3 : (!keys) -> !counts
  %b = hist.histogram %src byte 3 : (!keys) -> !counts
  %sum = hist.add %a, %b : (!counts, !counts) -> !counts
  func.return %sum : !counts
}

// Bodies that differ only in a type are different.
// CHECK-LABEL: @other_casts
// CHECK: func.return %byte, %half
func.func @other_casts(%src: !keys) -> (!keys, !keys) {
  %byte = hist.map %src : (!keys) -> !keys (%x: i32) {
    %low = arith.trunci %x : i32 to i8
    %wide = arith.extui %low : i8 to i32
    hist.yield %wide : i32
  }
  %half = hist.map %src : (!keys) -> !keys (%x: i32) {
    %low = arith.trunci %x : i32 to i16
    %wide = arith.extui %low : i16 to i32
    hist.yield %wide : i32
  }
  func.return %byte, %half : !keys, !keys
}

// A view that was written in between is counted again.
// CHECK-LABEL: @written_between
// CHECK-COUNT-2: hist.histogram
func.func @written_between(%keys: memref<18xi32>, %out: memref<512xi32>) {
  %src = hist.view %keys : memref<18xi32> to !keys
  %dst = hist.view %out : memref<512xi32> to !counts
  %a = hist.histogram %src byte 3 : (!keys) -> !counts
  hist.add %src, %src into %src : (!keys, !keys) -> !keys
  %b = hist.histogram %src byte 3 : (!keys) -> !counts
  hist.add %a, %b into %dst : (!counts, !counts) -> !counts
  func.return
}
