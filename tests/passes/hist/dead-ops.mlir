// A dead op goes, and what it demanded of the inputs stays.
//
// RUN: tilehist-opt %s -p canonicalize | filecheck %s
// RUN: tilehist-opt %s -p cse,convert-hist-to-scf | filecheck %s --check-prefix LOWERED
// RUN: EXECUTE --target scalar 4,5,6 2 | EXPECT --check-prefix RESULT

// CHECK-NOT: hist.kth_value
// CHECK: hist.require %{{.*}}, %k, "k counts from 1, found {large}"
// CHECK-NEXT: %[[COLS:.*]] = hist.dim %src axis 1
// CHECK-NEXT: hist.require %k, %[[COLS]], "k is {small}, but a row has only {large} elements"
// CHECK-NEXT: hist.add

// LOWERED: requires = ["1 <= k: {{.*}}", "k <= src.cols: {{.*}}"]
// RESULT: 8 10 12

!keys = !hist.tile<?x?xui8>
func.func @double(%src: !keys, %k: index) -> !keys {
  %unused = hist.kth_value %src, %k : (!keys, index) -> !hist.tile<?x1xui8>
  %twice = hist.add %src, %src : (!keys, !keys) -> !keys
  func.return %twice : !keys
}
