// RUN: tilehist-opt %s -p canonicalize | filecheck %s
// RUN: tilehist check %s -p canonicalize --target scalar

!keys = !hist.tile<2x9xui64>

// CHECK: hist.map %src : {{.*}} (%x: i64) {
// CHECK-NEXT: %[[SEVEN:.*]] = arith.constant 7 : i64
// CHECK-NEXT: arith.subi %x, %[[SEVEN]]
func.func @less_seven(%src: !keys) -> !keys {
  %seven = arith.constant 7 : index
  %less = hist.map %seven, %src : (index, !keys) -> !keys (%n: i64, %x: i64) {
    %difference = arith.subi %x, %n : i64
    hist.yield %difference : i64
  }
  func.return %less : !keys
}
