// MLIR itself verifies the scalar output, and can take it on to its LLVM dialect.
// REQUIRES: mlir-opt-22
// RUN: tilehist-opt %S/convert-hist-to-scf.mlir --split-input-file -p convert-hist-to-scf \
// RUN:   | mlir-opt-22 --split-input-file --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | filecheck %s --check-prefix=COUNTING
// RUN: tilehist-opt %s -p expand-hist-select,convert-hist-to-scf \
// RUN:   | mlir-opt-22 --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts | filecheck %s

// COUNTING: llvm.func @low_byte(
// COUNTING: llvm.func @padded(
// COUNTING: llvm.func @sum(

!keys = !hist.tile<?x?xf16>
!indices = !hist.tile<?x?xsi64>

// CHECK: llvm.func @select(
// CHECK-NOT: {{arith\.|scf\.|memref\.}}
func.func @select(%src: !keys, %k: index, %n: !hist.tile<?x1xui32>) -> (!keys, !indices, !keys) {
  %values, %indices = hist.topk %src, %k sorted lengths %n : (!keys, index, !hist.tile<?x1xui32>) -> (!keys, !indices)
  %kth = hist.kth_value %src, %k : (!keys, index) -> !keys
  func.return %values, %indices, %kth : !keys, !indices, !keys
}
