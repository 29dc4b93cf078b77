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

// CHECK-LABEL: @scalars
func.func @scalars(%buffer: memref<?xi16>, %count: index) {
  %base = linx.address %buffer : (memref<?xi16>) -> !linx.reg
  // CHECK: %n = linx.argument %count : (index) -> !linx.reg<a1>
  %n = linx.argument %count : (index) -> !linx.reg<a1>
  // CHECK-NEXT: %sp = linx.frame 64 : !linx.reg<sp>
  %sp = linx.frame 64 : !linx.reg<sp>
  // CHECK-NEXT: %zero = linx.zero : !linx.reg
  %zero = linx.zero : !linx.reg
  // CHECK-NEXT: %end = linx.while "lt" %zero, %n, %zero : (!linx.reg, !linx.reg<a1>, !linx.reg) -> !linx.reg {
  %end = linx.while "lt" %zero, %n, %zero : (!linx.reg, !linx.reg<a1>, !linx.reg) -> !linx.reg {
  ^bb0(%col: !linx.reg):
    // CHECK: %bits = linx.load %base, %col bytes 2 : (!linx.reg, !linx.reg) -> !linx.reg<slot0>
    %bits = linx.load %base, %col bytes 2 : (!linx.reg, !linx.reg) -> !linx.reg<slot0>
    // CHECK-NEXT: %step = linx.if "geu" %bits, %n : (!linx.reg<slot0>, !linx.reg<a1>) -> !linx.reg {
    %step = linx.if "geu" %bits, %n : (!linx.reg<slot0>, !linx.reg<a1>) -> !linx.reg {
      // CHECK-NEXT: linx.store %col, %sp offset 8 bytes 8 : !linx.reg, !linx.reg<sp>
      linx.store %col, %sp offset 8 bytes 8 : !linx.reg, !linx.reg<sp>
      // CHECK-NEXT: %odd = linx.ori %col, -1 : (!linx.reg) -> !linx.reg
      %odd = linx.ori %col, -1 : (!linx.reg) -> !linx.reg
      linx.yield %odd : !linx.reg
    } else {
      // CHECK: %less = linx.cmp "ltu" %col, %n : (!linx.reg, !linx.reg<a1>) -> !linx.reg
      %less = linx.cmp "ltu" %col, %n : (!linx.reg, !linx.reg<a1>) -> !linx.reg
      linx.yield %less : !linx.reg
    }
    // CHECK: %next = linx.add %col, %step shl 2 : (!linx.reg, !linx.reg) -> !linx.reg
    %next = linx.add %col, %step shl 2 : (!linx.reg, !linx.reg) -> !linx.reg
    // CHECK-NEXT: linx.repeat "lt" %next, %n, %next : !linx.reg, !linx.reg<a1>, !linx.reg
    linx.repeat "lt" %next, %n, %next : !linx.reg, !linx.reg<a1>, !linx.reg
  }
  func.return
}

// CHECK-LABEL: @among_stock_ops
func.func @among_stock_ops(%buffer: memref<?xi8>, %count: index) {
  // CHECK-NEXT: %base = linx.pointer %buffer, %count : (memref<?xi8>, index) -> !linx.reg
  %base = linx.pointer %buffer, %count : (memref<?xi8>, index) -> !linx.reg
  // CHECK-NEXT: %n = linx.number %count : (index) -> !linx.reg
  %n = linx.number %count : (index) -> !linx.reg
  // CHECK-NEXT: %bytes = linx.tload %base valid[1, %n] cols %n of ui8 : (!linx.reg, !linx.reg, !linx.reg) -> !linx.tile<64>
  %bytes = linx.tload %base valid [1, %n] cols %n of ui8 : (!linx.reg, !linx.reg, !linx.reg) -> !linx.tile<64>
  // CHECK-NEXT: %wide = linx.tcvt %bytes valid[1, 8] cols 8 of ui8 into ui16 : (!linx.tile<64>) -> !linx.tile<16>
  %wide = linx.tcvt %bytes valid [1, 8] cols 8 of ui8 into ui16 : (!linx.tile<64>) -> !linx.tile<16>
  // CHECK-NEXT: %scaled = linx.tmuls %wide, %n valid[1, 8] cols 8 of ui16 : (!linx.tile<16>, !linx.reg) -> !linx.tile<16>
  %scaled = linx.tmuls %wide, %n valid [1, 8] cols 8 of ui16 : (!linx.tile<16>, !linx.reg) -> !linx.tile<16>
  func.return
}
