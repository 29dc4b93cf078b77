// RUN: tilehist-opt %s -p hist-fuse | filecheck %s
// RUN: tilehist check %s -p hist-fuse --target scalar

!keys = !hist.tile<3x9xui16>
!row = !hist.tile<1x9xui16>

// Both arms of a diamond, their source and the add become one map.
// CHECK-LABEL: @diamond
// CHECK-NEXT: hist.map %src :
// CHECK-NOT: hist.map
// CHECK-NOT: hist.add
func.func @diamond(%src: !keys) -> !keys {
  %top = hist.map %src : (!keys) -> !keys (%x: i16) {
    %c = arith.constant 3 : i16
    %y = arith.muli %x, %c : i16
    hist.yield %y : i16
  }
  %left = hist.map %top : (!keys) -> !keys (%x: i16) {
    %c = arith.constant 2 : i16
    %y = arith.shrui %x, %c : i16
    hist.yield %y : i16
  }
  %right = hist.map %top : (!keys) -> !keys (%x: i16) {
    %c = arith.constant 77 : i16
    %y = arith.xori %x, %c : i16
    hist.yield %y : i16
  }
  %sum = hist.add %left, %right : (!keys, !keys) -> !keys
  func.return %sum : !keys
}

// A row that is repeated is computed once, and so is a tile that is also returned.
// CHECK-LABEL: @kept_apart
// CHECK-COUNT-3: hist.map
func.func @kept_apart(%src: !keys, %weights: !row) -> (!keys, !keys) {
  %third = hist.map %weights : (!row) -> !row (%x: i16) {
    %c = arith.constant 3 : i16
    %y = arith.divui %x, %c : i16
    hist.yield %y : i16
  }
  %scaled = hist.map %src : (!keys) -> !keys (%x: i16) {
    %c = arith.constant 5 : i16
    %y = arith.muli %x, %c : i16
    hist.yield %y : i16
  }
  %product = hist.map %scaled, %third : (!keys, !row) -> !keys (%x: i16, %w: i16) {
    %y = arith.muli %x, %w : i16
    hist.yield %y : i16
  }
  func.return %scaled, %product : !keys, !keys
}
