// RUN: ROUNDTRIP

// CHECK-LABEL: @unallocated
func.func @unallocated(%buffer: memref<?xi16>) {
  // CHECK-NEXT: %base = linx.address %buffer : (memref<?xi16>) -> !linx.reg
  %base = linx.address %buffer : (memref<?xi16>) -> !linx.reg
  // CHECK-NEXT: %times = linx.addi 3 : () -> !linx.reg
  %times = linx.addi 3 : () -> !linx.reg
  // CHECK-NEXT: %upper = linx.lui -2 : !linx.reg
  %upper = linx.lui -2 : !linx.reg
  // CHECK-NEXT: %wide = linx.shift %upper, 12 : (!linx.reg) -> !linx.reg
  %wide = linx.shift %upper, 12 : (!linx.reg) -> !linx.reg
  // CHECK-NEXT: %sum = linx.add %base, %wide : (!linx.reg, !linx.reg) -> !linx.reg
  %sum = linx.add %base, %wide : (!linx.reg, !linx.reg) -> !linx.reg
  // CHECK-NEXT: %copy = linx.movr %sum : (!linx.reg) -> !linx.reg
  %copy = linx.movr %sum : (!linx.reg) -> !linx.reg
  // CHECK-NEXT: %end = linx.loop %times, %copy : (!linx.reg, !linx.reg) -> !linx.reg {
  %end = linx.loop %times, %copy : (!linx.reg, !linx.reg) -> !linx.reg {
  ^bb0(%row: !linx.reg):
    // CHECK: %next = linx.subi %row, 4095 : (!linx.reg) -> !linx.reg
    %next = linx.subi %row, 4095 : (!linx.reg) -> !linx.reg
    // CHECK-NEXT: linx.yield %next : !linx.reg
    linx.yield %next : !linx.reg
  }
  // CHECK: linx.loop %times : (!linx.reg) -> () {
  linx.loop %times : (!linx.reg) -> () {
    // CHECK-NEXT: linx.tload %base, %end valid[2, 3] cols 4 of ui16 pad max : (!linx.reg, !linx.reg) -> !linx.tile<16>
    %tile = linx.tload %base, %end valid [2, 3] cols 4 of ui16 pad max : (!linx.reg, !linx.reg) -> !linx.tile<16>
    linx.yield
  }
  func.return
}

// CHECK-LABEL: @allocated
func.func @allocated(%buffer: memref<?xi16>) {
  %base = linx.address %buffer : (memref<?xi16>) -> !linx.reg<a0>
  // CHECK: linx.tload %base valid[1, 8] cols 8 of ui16 : (!linx.reg<a0>) -> !linx.tile<256, t>
  %src = linx.tload %base valid [1, 8] cols 8 of ui16 : (!linx.reg<a0>) -> !linx.tile<256, t>
  // CHECK-NEXT: linx.thistogram %src, %src valid[1, 8] cols 8 of ui16 byte 1 into ui8 pad zero reads ["t#1", "t#1"] : (!linx.tile<256, t>, !linx.tile<256, t>) -> !linx.tile<512, m>
  %counts = linx.thistogram %src, %src valid [1, 8] cols 8 of ui16 byte 1 into ui8 pad zero reads ["t#1", "t#1"]
      : (!linx.tile<256, t>, !linx.tile<256, t>) -> !linx.tile<512, m>
  // CHECK-NEXT: linx.tadd %counts, %counts valid[1, 256] cols 256 of ui8 reads ["m#1.reuse", "m#1"] : ({{.*}}) -> !linx.tile<256, n>
  %twice = linx.tadd %counts, %counts valid [1, 256] cols 256 of ui8 reads ["m#1.reuse", "m#1"]
      : (!linx.tile<512, m>, !linx.tile<512, m>) -> !linx.tile<256, n>
  // CHECK-NEXT: linx.tstore %twice, %base valid[1, 256] cols 256 of ui8 reads ["n#1"] : !linx.tile<256, n>, !linx.reg<a0>
  linx.tstore %twice, %base valid [1, 256] cols 256 of ui8 reads ["n#1"] : !linx.tile<256, n>, !linx.reg<a0>
  func.return
}
