// RUN: tilehist-opt %s -p hist-fuse,hist-bufferize | filecheck %s
// RUN: tilehist-opt %s -p convert-hist-to-scf | filecheck %s --check-prefix LOWERED
// RUN: EXECUTE --target scalar 1,1,2,100 | EXPECT --check-prefix RESULT

// The map gets no buffer, and at last only 32,768 elements and one histogram's worth of scratch.
// CHECK-NOT: scratch
// CHECK: %tripled = hist.map %src_tile fused :
// CHECK: hist.histogram %tripled byte 0 frequencies into
// LOWERED: scratch = ["1 * (32768 / 1 + 0)", "4 * (256 / 1 + 0)"]
// RESULT: 0 0 0 2 0 0 1{{( 0)+}} 1{{( 0)+}}

!keys = !hist.tile<?x?xui8>
func.func @tripled(%src: !keys) -> !hist.tile<?x256xui32> {
  %tripled = hist.map %src : (!keys) -> !keys (%x: i8) {
    %c = arith.constant 3 : i8
    %y = arith.muli %x, %c : i8
    hist.yield %y : i8
  }
  %counts = hist.histogram %tripled byte 0 frequencies : (!keys) -> !hist.tile<?x256xui32>
  func.return %counts : !hist.tile<?x256xui32>
}
