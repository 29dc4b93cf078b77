// RUN: tilehist-opt %s -p allocate-linx-tiles,allocate-linx-tiles | filecheck %s

// CHECK-LABEL: @numbering
func.func @numbering(%buffer: memref<?xi8>) {
  %base = linx.address %buffer : (memref<?xi8>) -> !linx.reg
  // CHECK: %a = {{.*}} -> !linx.tile<256, t>
  %a = linx.tload %base valid [1, 8] cols 8 of ui8 : (!linx.reg) -> !linx.tile<8>
  // CHECK-NEXT: %b = {{.*}} -> !linx.tile<1024, t>
  %b = linx.tload %base valid [1, 8] cols 8 of ui8 : (!linx.reg) -> !linx.tile<600>
  // CHECK-NEXT: reads ["t#2.reuse", "t#1"] {{.*}} -> !linx.tile<256, m>
  %c = linx.tadd %a, %b valid [1, 8] cols 8 of ui8 : (!linx.tile<8>, !linx.tile<600>) -> !linx.tile<8>
  // The released %b keeps its place.
  // CHECK-NEXT: reads ["t#2", "m#1"]
  %d = linx.tadd %a, %c valid [1, 8] cols 8 of ui8 : (!linx.tile<8>, !linx.tile<8>) -> !linx.tile<8>
  func.return
}

// What a loop keeps is out of the hand that it writes, and is reused even at its last read.
// CHECK-LABEL: @loop
func.func @loop(%buffer: memref<?xi8>) {
  %base = linx.address %buffer : (memref<?xi8>) -> !linx.reg
  %times = linx.addi 5 : () -> !linx.reg
  // CHECK: %kept = {{.*}} -> !linx.tile<256, u>
  %kept = linx.tload %base valid [1, 8] cols 8 of ui8 : (!linx.reg) -> !linx.tile<8>
  // CHECK-NEXT: %first = {{.*}} -> !linx.tile<256, t>
  %first = linx.tload %base valid [1, 8] cols 8 of ui8 : (!linx.reg) -> !linx.tile<8>
  %last = linx.loop %times, %first : (!linx.reg, !linx.tile<8>) -> !linx.tile<8> {
  ^bb0(%total: !linx.tile<8>):
    // CHECK: reads ["t#1", "u#1.reuse"] {{.*}} -> !linx.tile<256, t>
    %next = linx.tadd %total, %kept valid [1, 8] cols 8 of ui8 : (!linx.tile<8>, !linx.tile<8>) -> !linx.tile<8>
    linx.yield %next : !linx.tile<8>
  }
  // CHECK: linx.tstore {{.*}} reads ["t#1"]
  linx.tstore %last, %base valid [1, 8] cols 8 of ui8 : !linx.tile<8>, !linx.reg
  func.return
}
