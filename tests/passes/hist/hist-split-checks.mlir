// RUN: tilehist-opt %s -p hist-split-checks,hist-canonicalize | filecheck %s
// RUN: EXECUTE --target scalar 0,0,0 | EXPECT --check-prefix RESULT
// RUN: not tilehist run %s --target scalar 0,4,0 2>&1 | filecheck %s --check-prefix FAILED
// RESULT: 0 1 2
// FAILED: hist-split-checks.mlir:{{[0-9]+}}:3: error: a flag is set

// The plain function loses the check, and the work that only the check needed.
// CHECK:      func.func @numbered(
// CHECK-NOT:    hist.add
// CHECK:        func.return %numbers :
// CHECK:      func.func @numbered_checked({{.*}}) -> (!hist.tile<1x?xsi64>, !hist.tile<1x1xsi32>)
// CHECK:        hist.add
// CHECK:        hist.reduce %twice by max
// CHECK:        func.return %numbers, %status

!flags = !hist.tile<1x?xui8>
func.func @numbered(%flags: !flags {tilehist.shape = "count"}) -> !hist.tile<1x?xsi64> {
  %count = hist.size "count"
  %numbers = hist.iota cols %count : (index) -> !hist.tile<1x?xsi64>
  %twice = hist.add %flags, %flags : (!flags, !flags) -> !flags
  hist.check %twice, "ValueError", "a flag is set" : !flags
  func.return %numbers : !hist.tile<1x?xsi64>
}
