// RUN: tilehist-opt %s -p hist-fuse | filecheck %s
// RUN: tilehist check %s -p hist-fuse --target scalar

!keys = !hist.tile<2x9xui16>
!part = !hist.tile<2x8xui16>

// The slices move before the map, which then merges with the difference.
// CHECK: hist.slice %src col %one
// CHECK-NEXT: hist.slice %src :
// CHECK-NEXT: hist.map
// CHECK-NOT: hist.map
func.func @steps(%src: !keys) -> !part {
  %one = arith.constant 1 : index
  %halved = hist.map %src : (!keys) -> !keys (%x: i16) {
    %c = arith.constant 1 : i16
    %y = arith.shrui %x, %c : i16
    hist.yield %y : i16
  }
  %later = hist.slice %halved col %one : (!keys, index) -> !part
  %earlier = hist.slice %halved : (!keys) -> !part
  %steps = hist.map %later, %earlier : (!part, !part) -> !part (%x: i16, %y: i16) {
    %step = arith.subi %x, %y : i16
    hist.yield %step : i16
  }
  func.return %steps : !part
}
