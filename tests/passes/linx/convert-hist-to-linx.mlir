// RUN: tilehist-opt %s -p convert-hist-to-linx | filecheck %s
// RUN: tilehist compile %s --target linx --emit asm | filecheck %s --check-prefix ASM

!t = !hist.tile<4x64xui16>

// Col is validCol, and the row below the counts is filled by a block of its own.
// CHECK-LABEL: @one_block
// CHECK: %[[IDX:.*]] = linx.tload {{.*}} valid[2, 1] cols 4 of ui8
// CHECK: %[[SRC:.*]] = linx.tload {{.*}} valid[2, 100] cols 100 of ui16
// CHECK-NEXT: %[[DST:.*]] = linx.thistogram %[[SRC]], %[[IDX]] valid[2, 100] cols 100 of ui16 byte 0 into ui32 :
// CHECK: linx.tstore %[[DST]], {{.*}} valid[2, 256] cols 256 of ui32
// CHECK: %[[PAD:.*]] = linx.texpands {{.*}} valid[1, 256] cols 256 of ui32
// CHECK: linx.tstore %[[PAD]]
// ASM: // @argument src: 8x128xui16, valid = [2, 100]
// ASM: one_block:
// ASM: THISTOGRAM <LB0:100, LB1:2, LB2:100, u16, u32, Byte0>, T#1, U#1, ->M<2KB>
func.func @one_block(%src: !hist.tile<8x128xui16, valid = [2, 100]>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<3x256xui32> {
  %dst = hist.histogram %src, %idx byte 0 pad max
      : (!hist.tile<8x128xui16, valid = [2, 100]>, !hist.tile<2x1xui8>) -> !hist.tile<3x256xui32>
  func.return %dst : !hist.tile<3x256xui32>
}

// 1,000,000 columns are 61 strips of 16,384 in a loop, and one of 576.
// CHECK-LABEL: @long_row
// CHECK: scf.for %col = %c0 to %c999424 step %c16384 iter_args
// CHECK: linx.thistogram {{.*}} valid[1, 16384]
// CHECK-NEXT: linx.tadd
// CHECK-NEXT: scf.yield
// CHECK: linx.thistogram {{.*}} valid[1, 576]
// CHECK-NEXT: linx.tadd
// ASM: long_row:
// ASM: [[LOOP:\.L[0-9]+_[a-z]+]]:
// ASM: THISTOGRAM <LB0:16384, LB1:1, LB2:16384, u32, u32, Byte3>
// ASM: C.BSTART.STD COND, [[LOOP]]
// ASM: THISTOGRAM <LB0:576, LB1:1, LB2:576, u32, u32, Byte3>
func.func @long_row(%src: !hist.tile<1x1000000xui32>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 3 : (!hist.tile<1x1000000xui32>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}

// Each row gets a block. Its prefix is spelled out where its counts will go, and loaded from there.
// CHECK-LABEL: @prefix_per_row
// CHECK: scf.for %row
// CHECK-COUNT-2: memref.store {{.*}}, %dst[
// CHECK: linx.pointer %dst
// CHECK: linx.tload {{.*}} valid[2, 1] cols 4 of ui8
// CHECK: linx.thistogram {{.*}} valid[1, 64] cols 64 of ui32 byte 1
func.func @prefix_per_row(%src: !hist.tile<10x64xui32>, %prefix: !hist.tile<10x1xui16>) -> !hist.tile<10x256xui8> {
  %dst = hist.histogram %src byte 1 prefix %prefix : (!hist.tile<10x64xui32>, !hist.tile<10x1xui16>) -> !hist.tile<10x256xui8>
  func.return %dst : !hist.tile<10x256xui8>
}

// Sizes are in registers. Signed keys get their sign flipped, and the byte moves to the top.
// CHECK-LABEL: @any_shape
// CHECK: linx.tload {{.*}} valid[%{{.*}}, %[[COLS:.*]]] cols %[[COLS]] of ui16
// CHECK: linx.tadd
// CHECK: linx.tmuls
// CHECK: linx.thistogram {{.*}} byte 1 into ui32
// ASM: // @argument src: si16[src.rows, src.cols]
// ASM-NEXT: // @result result0: ui32[src.rows, 256]
// ASM: THISTOGRAM <LB0:[[WIDTH:[axs][0-9]]], LB1:{{[axs][0-9]}}, LB2:[[WIDTH]], u16, u32, Byte1>
func.func @any_shape(%src: !hist.tile<?x?xsi16>) -> !hist.tile<?x256xui32> {
  %dst = hist.histogram %src byte 0 unfiltered : (!hist.tile<?x?xsi16>) -> !hist.tile<?x256xui32>
  func.return %dst : !hist.tile<?x256xui32>
}

// Tiles can take a maximum, but not divide.
// CHECK-LABEL: @maps
// CHECK: linx.tmax
// CHECK: linx.tstore
// CHECK: scf.for
// CHECK: arith.divui
func.func @maps(%a: !t, %b: !t) -> (!t, !t) {
  %larger = hist.map %a, %b : (!t, !t) -> !t (%x: i16, %y: i16) {
    %z = arith.maxui %x, %y : i16
    hist.yield %z : i16
  }
  %ratio = hist.map %a, %b : (!t, !t) -> !t (%x: i16, %y: i16) {
    %z = arith.divui %x, %y : i16
    hist.yield %z : i16
  }
  func.return %larger, %ratio : !t, !t
}
