// RUN: tilehist-opt %s -p convert-hist-to-linx | filecheck %s
// RUN: tilehist compile %s --target linx --emit asm | filecheck %s --check-prefix ASM

// A lone THISTOGRAM pads the rows below its counts itself.
// CHECK-LABEL: @one_block
// CHECK: %[[IDX:.*]] = linx.tload %idx_address, {{.*}} valid[2, 1] cols 4 of ui8
// CHECK: %[[SRC:.*]] = linx.tload %src_address, {{.*}} valid[2, 100] cols 128 of ui16
// CHECK-NEXT: %[[DST:.*]] = linx.thistogram %[[SRC]], %[[IDX]] valid[2, 100] cols 128 of ui16 byte 0 into ui32 pad max
// CHECK-NEXT: linx.tstore %[[DST]], %result0_address valid[3, 256] cols 256 of ui32
// CHECK-NEXT: func.return
// ASM: // @argument src: 8x128xui16, valid = [2, 100]
// ASM: one_block:
// ASM: THISTOGRAM <LB0:100, LB1:2, LB2:128, u16, u32, Byte0, Max>, T#1, U#1, ->M<4KB>
func.func @one_block(%src: !hist.tile<8x128xui16, valid = [2, 100]>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<3x256xui32> {
  %dst = hist.histogram %src, %idx byte 0 pad max
      : (!hist.tile<8x128xui16, valid = [2, 100]>, !hist.tile<2x1xui8>) -> !hist.tile<3x256xui32>
  func.return %dst : !hist.tile<3x256xui32>
}

// 1,000,000 columns are 30 strips of 32,768 and one of 16,960: the first, 29 in a loop, the last.
// CHECK-LABEL: @long_row
// CHECK: linx.thistogram {{.*}} valid[1, 32768]
// CHECK: %[[TIMES:.*]] = linx.addi 29
// CHECK-NEXT: linx.loop %[[TIMES]]
// CHECK: linx.thistogram {{.*}} valid[1, 32768]
// CHECK-NEXT: linx.tadd
// CHECK: linx.yield
// CHECK: linx.thistogram {{.*}} valid[1, 16960]
// CHECK-NEXT: linx.tadd
// CHECK-NEXT: linx.tstore
// ASM: long_row:
// ASM: [[LOOP:\.L[0-9]+]]:
// ASM: THISTOGRAM <LB0:32768, LB1:1, LB2:32768, u32, u32, Byte3>, T#1, U#1.reuse, ->
// ASM: C.BSTART.STD COND, [[LOOP]]
// ASM: THISTOGRAM <LB0:16960, LB1:1, LB2:32768, u32, u32, Byte3>, T#1, U#1, ->
func.func @long_row(%src: !hist.tile<1x1000000xui32>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 3 : (!hist.tile<1x1000000xui32>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}

// Each row gets a block, whose idx is its prefix read backwards.
// CHECK-LABEL: @prefix_per_row
// CHECK: linx.addi 9 :
// CHECK-NEXT: linx.loop
// CHECK: %[[BACK:.*]] = linx.subi 1 :
// CHECK-NEXT: linx.tload %{{.*}}, %[[BACK]] valid[2, 1] cols 4 of ui8
// CHECK: linx.thistogram {{.*}} valid[1, 64] cols 64 of ui32 byte 1
func.func @prefix_per_row(%src: !hist.tile<10x64xui32>, %prefix: !hist.tile<10x1xui16>) -> !hist.tile<10x256xui8> {
  %dst = hist.histogram %src byte 1 prefix %prefix : (!hist.tile<10x64xui32>, !hist.tile<10x1xui16>) -> !hist.tile<10x256xui8>
  func.return %dst : !hist.tile<10x256xui8>
}
