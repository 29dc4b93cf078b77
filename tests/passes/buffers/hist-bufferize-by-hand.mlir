// Without a signature there is no scratch: a small tile lies on the stack, and any other on the heap.
//
// RUN: tilehist-opt %s -p hist-bufferize | filecheck %s
// RUN: EXECUTE --target scalar 30,10,20 3 0,0,0 | EXPECT --check-prefix RESULT

// CHECK: memref.alloca() {{.*}} : memref<1xi8>
// CHECK: %[[ORDER:.*]] = memref.alloc(%count) : memref<?xi32>
// CHECK: hist.gather
// CHECK-NEXT: memref.dealloc %[[ORDER]]

// RESULT: 30 10 20
// RESULT: 20 10 0

!row = !hist.tile<1x?xui8>
!order = !hist.tile<1x?xsi32>
!one = !hist.tile<1x1xui8>
func.func @sorted_gaps(%keys: memref<?xi8>, %count: index, %out: memref<?xi8>) {
  %src = hist.view %keys sizes(%count) : memref<?xi8> to !row
  %dst = hist.view %out sizes(%count) : memref<?xi8> to !row
  %most = hist.reduce %src by max axis 1 : (!row) -> !one
  %order = hist.argsort %src : (!row) -> !order
  hist.gather %src, %order into %dst : (!row, !order) -> !row
  hist.map %most, %dst into %dst : (!one, !row) -> !row (%m: i8, %x: i8) {
    %gap = arith.subi %m, %x : i8
    hist.yield %gap : i8
  }
  func.return
}
