// RUN: tilehist-opt %s -p hist-bufferize | filecheck %s
// RUN: tilehist check %s -p hist-bufferize --target scalar

!keys = !hist.tile<?x?xui16>
!counts = !hist.tile<?x256xui32>

// The first piece of scratch is free again once %a has been read, and %c takes it.
// CHECK-LABEL: @reuse(%src: memref<?xi16>, %src_rows: index, %src_cols: index, %result0: memref<?xi32>, %scratch: memref<?xi8>)
// CHECK-SAME: scratch = ["4 * (src.rows * 256 / 1 + 0)", "4 * (src.rows * 256 / 1 + 0)"]
// CHECK: %src_tile = hist.view %src sizes(%src_rows, %src_cols) : memref<?xi16> to !hist.tile<?x?xui16>
// CHECK: %a = hist.view %piece0
// CHECK-NEXT: hist.histogram %src_tile byte 1 into %a
// CHECK: %b = hist.view %piece1
// CHECK-NEXT: hist.add %a, %a into %b
// CHECK-NEXT: %c = hist.view %piece0
// CHECK-NEXT: hist.add %b, %b into %c
// CHECK-NEXT: %d = hist.view %result0
// CHECK-NEXT: hist.add %b, %c into %d
// CHECK-NEXT: func.return{{$}}
func.func @reuse(%src: !keys) -> !counts {
  %a = hist.histogram %src byte 1 : (!keys) -> !counts
  %b = hist.add %a, %a : (!counts, !counts) -> !counts
  %c = hist.add %b, %b : (!counts, !counts) -> !counts
  %d = hist.add %b, %c : (!counts, !counts) -> !counts
  func.return %d : !counts
}

// A slice is a view with its source's pitch, and keeps that source's piece from being reused.
// CHECK-LABEL: @sliced
// CHECK: %tail = hist.view %piece0[%one] {{.*}} to !hist.tile<?x256xui32, valid = [?, 255]>
// CHECK: %head = hist.view %piece0 sizes
// CHECK: %sum = hist.view %piece1
// CHECK-NOT: hist.slice
func.func @sliced(%src: !keys) -> !hist.tile<?x255xui32> {
  %one = arith.constant 1 : index
  %a = hist.histogram %src byte 1 : (!keys) -> !counts
  %tail = hist.slice %a col %one : (!counts, index) -> !hist.tile<?x255xui32>
  %head = hist.slice %a : (!counts) -> !hist.tile<?x255xui32>
  %sum = hist.histogram %src byte 0 unfiltered : (!keys) -> !counts
  %more = hist.slice %sum : (!counts) -> !hist.tile<?x255xui32>
  %both = hist.add %tail, %head : (!hist.tile<?x255xui32>, !hist.tile<?x255xui32>) -> !hist.tile<?x255xui32>
  %all = hist.add %both, %more : (!hist.tile<?x255xui32>, !hist.tile<?x255xui32>) -> !hist.tile<?x255xui32>
  func.return %all : !hist.tile<?x255xui32>
}

// What is returned twice, or came in, is copied. What nobody reads is marked.
// CHECK-LABEL: @returned
// CHECK: hist.topk %src_tile, %k unread 0 into %values, %indices
// CHECK: hist.copy %indices into
// CHECK: hist.copy %src_tile into
func.func @returned(%src: !keys, %k: index) -> (!hist.tile<?x?xsi32>, !hist.tile<?x?xsi32>, !keys) {
  %values, %indices = hist.topk %src, %k : (!keys, index) -> (!keys, !hist.tile<?x?xsi32>)
  func.return %indices, %indices, %src : !hist.tile<?x?xsi32>, !hist.tile<?x?xsi32>, !keys
}
