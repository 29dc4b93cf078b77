// RUN: tilehist-opt %s -p allocate-linx-scalars,allocate-linx-scalars | filecheck %s

func.func @walk(%unused: memref<?xi8>, %buffer: memref<?xi8>) {
  // CHECK: %base = linx.address {{.*}} -> !linx.reg<a1>
  %base = linx.address %buffer : (memref<?xi8>) -> !linx.reg
  // CHECK-NEXT: %times = {{.*}} -> !linx.reg<x0>
  %times = linx.addi 5 : () -> !linx.reg
  // %base is needed after the loop, which therefore walks a copy.
  // CHECK-NEXT: %[[COPY:.*]] = linx.movr %base : (!linx.reg<a1>) -> !linx.reg<x1>
  // CHECK-NEXT: linx.loop %times, %[[COPY]]
  %end = linx.loop %times, %base : (!linx.reg, !linx.reg) -> !linx.reg {
  ^bb0(%row: !linx.reg):
    // CHECK: linx.addi %row, 8 : (!linx.reg<x1>) -> !linx.reg<x1>
    %next = linx.addi %row, 8 : (!linx.reg) -> !linx.reg
    linx.yield %next : !linx.reg
  }
  // CHECK: linx.add %base, %end : (!linx.reg<a1>, !linx.reg<x1>) -> !linx.reg<x0>
  %sum = linx.add %base, %end : (!linx.reg, !linx.reg) -> !linx.reg
  func.return
}
