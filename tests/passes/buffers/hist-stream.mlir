// A map and a look-up stream into a count, whose rows have three pieces.
//
// RUN: tilehist-opt %s -p hist-fuse,hist-bufferize,hist-stream | filecheck %s
// RUN: tilehist-opt %s -p 'hist-fuse,hist-bufferize{store_fused=true},hist-stream' | filecheck %s --check-prefix STORED
// RUN: tilehist check %s -p hist-fuse,hist-bufferize,hist-stream --target scalar

// CHECK:      scf.for %row
// CHECK:        hist.map {{.*}} into {{.*}} : (!hist.tile<1x?xui8>)
// CHECK:        hist.gather {{.*}} into
// CHECK:        hist.bincount %{{[^ ]*}} into
// CHECK:        scf.for %start = %c32768
// CHECK:          hist.map
// CHECK:          hist.gather
// CHECK:          hist.bincount %{{[^ ]*}} into %[[MORE:[^ ]*]]
// CHECK:          hist.map %[[TOTAL:.*]], %[[MORE]] into %[[TOTAL]]
// CHECK-NEXT:       arith.addi
// STORED-NOT: scf.for

!row = !hist.tile<2x140000xui8>
!counts = !hist.tile<2x256xui32>
func.func @looked_up(%x: !row, %table: !hist.tile<2x256xui8>, %n: !hist.tile<2x1xui32>) -> !counts {
  %doubled = hist.map %x : (!row) -> !row (%a: i8) {
    %sum = arith.addi %a, %a : i8
    hist.yield %sum : i8
  }
  %found = hist.gather %table, %doubled : (!hist.tile<2x256xui8>, !row) -> !row
  %counts = hist.bincount %found lengths %n : (!row, !hist.tile<2x1xui32>) -> !counts
  func.return %counts : !counts
}
