// RUN: tilehist-opt %s -p convert-hist-to-linx,forward-linx-tiles | filecheck %s
// RUN: tilehist check %s --target linx --function chain
// RUN: tilehist check %s --target linx --function read_by_a_loop
// RUN: tilehist check %s --target linx --function overwritten

!t = !hist.tile<2x16xui8>

// %a is loaded once, and the first sum never reaches memory.
// CHECK-LABEL: @chain
// CHECK: %[[A:.*]] = linx.tload
// CHECK: %[[B:.*]] = linx.tload
// CHECK-NEXT: %[[SUM:.*]] = linx.tadd %[[A]], %[[B]]
// CHECK-NOT: linx.t{{load|store}}
// CHECK: linx.tadd %[[SUM]], %[[A]]
func.func @chain(%a: !t, %b: !t) -> !t {
  %sum = hist.add %a, %b : (!t, !t) -> !t
  %more = hist.add %sum, %a : (!t, !t) -> !t
  func.return %more : !t
}

// Scalar code reads the sum, so it is stored. It also waits in its register.
// CHECK-LABEL: @read_by_a_loop
// CHECK: %[[SUM:.*]] = linx.tadd
// CHECK: linx.tstore %[[SUM]]
// CHECK: scf.for
// CHECK: %[[SCAN:.*]] = linx.tload
// CHECK: linx.tadd %[[SUM]], %[[SCAN]]
func.func @read_by_a_loop(%a: !t, %b: !t) -> !t {
  %sum = hist.add %a, %b : (!t, !t) -> !t
  %scan = hist.scan %sum : (!t) -> !t
  %more = hist.add %sum, %scan : (!t, !t) -> !t
  func.return %more : !t
}

// The second scan writes the piece of scratch that held the sum, so its result is loaded.
// CHECK-LABEL: @overwritten
// CHECK: %[[A:.*]] = linx.tload
// CHECK: linx.tstore
// CHECK: %[[SCAN:.*]] = linx.tload
// CHECK: linx.tadd %[[SCAN]], %[[A]]
func.func @overwritten(%a: !t, %b: !t) -> !t {
  %sum = hist.add %a, %b : (!t, !t) -> !t
  %once = hist.scan %sum : (!t) -> !t
  %twice = hist.scan %once : (!t) -> !t
  %more = hist.add %twice, %a : (!t, !t) -> !t
  func.return %more : !t
}
