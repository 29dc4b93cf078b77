// The pass alone does not expand top-k, and says so instead of leaving the op behind.
// RUN: not tilehist-opt %s -p convert-hist-to-scf 2>&1 | filecheck %s

func.func @order(%src: !hist.tile<1x9xf32>) -> !hist.tile<1x9xsi64> {
  // CHECK: leftover.mlir:7:3: error: target scalar cannot lower hist.argsort: it has no lowering for this op; targets that support it: host, sve2
  // CHECK-NEXT: %order = hist.argsort %src
  %order = hist.argsort %src : (!hist.tile<1x9xf32>) -> !hist.tile<1x9xsi64>
  func.return %order : !hist.tile<1x9xsi64>
}
