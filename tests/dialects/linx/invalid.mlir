// RUN: DIAGNOSE | filecheck %s

func.func @return_address() {
  // CHECK: invalid.mlir:5:3: error: {{.*}}a register other than ra, or a slot, found ra
  %r = linx.lui 1 : !linx.reg<ra>
  func.return
}

// -----

func.func @huge_tile(%r: !linx.reg) {
  // CHECK: invalid.mlir:13:3: error: {{.*}}a tile holds 1 to 262,144 bytes
  %t = linx.tload %r valid [1, 1] cols 1 of ui8 : (!linx.reg) -> !linx.tile<262145>
  func.return
}

// -----

func.func @unknown_hand(%r: !linx.reg) {
  // CHECK: invalid.mlir:21:3: error: {{.*}}a hand is t, u, m or n, found q
  %t = linx.tload %r valid [1, 1] cols 1 of ui8 : (!linx.reg) -> !linx.tile<256, q>
  func.return
}

// -----

func.func @odd_size(%r: !linx.reg) {
  // CHECK: invalid.mlir:29:3: error: {{.*}}a power of two from 256, found 300
  %t = linx.tload %r valid [1, 1] cols 1 of ui8 : (!linx.reg) -> !linx.tile<300, t>
  func.return
}

// -----

func.func @wide_immediate() {
  // CHECK: invalid.mlir:37:3: error: {{.*}}must be from 0 to 4095, found 4096
  %r = linx.addi 4096 : () -> !linx.reg
  func.return
}

// -----

func.func @late_address(%m: memref<?xi8>) {
  %r = linx.lui 1 : !linx.reg
  // CHECK: invalid.mlir:46:3: error: {{.*}}at the start of its function
  %a = linx.address %m : (memref<?xi8>) -> !linx.reg
  func.return
}

// -----

func.func @address_twice(%m: memref<?xi8>) {
  // CHECK: invalid.mlir:54:3: error: {{.*}}taken only once
  %a = linx.address %m : (memref<?xi8>) -> !linx.reg
  %b = linx.address %m : (memref<?xi8>) -> !linx.reg
  func.return
}

// -----

func.func @wrong_register(%m: memref<?xi8>) {
  // CHECK: invalid.mlir:63:3: error: {{.*}}arrives in a0, not a1
  %a = linx.address %m : (memref<?xi8>) -> !linx.reg<a1>
  func.return
}

// -----

func.func @ninth_argument(%a: memref<?xi8>, %b: memref<?xi8>, %c: memref<?xi8>, %d: memref<?xi8>, %e: memref<?xi8>, %f: memref<?xi8>, %g: memref<?xi8>, %h: memref<?xi8>, %i: memref<?xi8>) {
  // CHECK: invalid.mlir:71:3: error: {{.*}}arrives in arg8, not a0
  %r = linx.address %i : (memref<?xi8>) -> !linx.reg<a0>
  func.return
}

// -----

func.func @loop_without_yield(%r: !linx.reg) {
  // CHECK: invalid.mlir:79:3: error: {{.*}}must end in linx.yield
  linx.loop %r : (!linx.reg) -> () {
    %x = linx.lui 1 : !linx.reg
  }
  func.return
}

// -----

func.func @loop_changes_type(%r: !linx.reg, %t: !linx.tile<1024>) {
  // CHECK: invalid.mlir:89:3: error: {{.*}}must keep one type
  %x = linx.loop %r, %r : (!linx.reg, !linx.reg) -> !linx.reg {
  ^bb0(%a: !linx.reg):
    linx.yield %t : !linx.tile<1024>
  }
  func.return
}

// -----

func.func @zero_dimension(%r: !linx.reg) {
  // CHECK: invalid.mlir:100:3: error: {{.*}}validRow must be from 1 to 65,535, found 0
  %t = linx.tload %r valid [0, 4] cols 4 of ui8 : (!linx.reg) -> !linx.tile<1024>
  func.return
}

// -----

func.func @valid_beyond_pitch(%r: !linx.reg) {
  // CHECK: invalid.mlir:108:3: error: {{.*}}validCol is 5, but Col is only 4
  %t = linx.tload %r valid [1, 5] cols 4 of ui8 : (!linx.reg) -> !linx.tile<1024>
  func.return
}

// -----

func.func @signless_element(%r: !linx.reg) {
  // CHECK: invalid.mlir:116:3: error: {{.*}}elements must be ui8, ui16, ui32 or ui64, found i8
  %t = linx.tload %r valid [1, 4] cols 4 of i8 : (!linx.reg) -> !linx.tile<1024>
  func.return
}

// -----

func.func @small_source(%t: !linx.tile<1024>) {
  // CHECK: invalid.mlir:124:3: error: {{.*}}the source's Size 1KB is too small
  %dst = linx.thistogram %t, %t valid [1, 4] cols 512 of ui32 byte 3 into ui8 : (!linx.tile<1024>, !linx.tile<1024>) -> !linx.tile<1024>
  func.return
}

// -----

func.func @small_result(%t: !linx.tile<1024>) {
  // CHECK: invalid.mlir:132:3: error: {{.*}}the result's Size 1KB is too small: 2 x 256 U32 elements need 2KB
  %dst = linx.thistogram %t, %t valid [2, 4] cols 4 of ui32 byte 3 into ui32 : (!linx.tile<1024>, !linx.tile<1024>) -> !linx.tile<1024>
  func.return
}

// -----

func.func @byte_source(%t: !linx.tile<1024>) {
  // CHECK: invalid.mlir:140:3: error: {{.*}}the source type must be U16 or U32, found U8
  %dst = linx.thistogram %t, %t valid [1, 4] cols 4 of ui8 byte 0 into ui8 : (!linx.tile<1024>, !linx.tile<1024>) -> !linx.tile<1024>
  func.return
}

// -----

func.func @byte_2_of_16_bits(%t: !linx.tile<1024>) {
  // CHECK: invalid.mlir:148:3: error: {{.*}}Byte0 to Byte1, found Byte2
  %dst = linx.thistogram %t, %t valid [1, 4] cols 4 of ui16 byte 2 into ui8 : (!linx.tile<1024>, !linx.tile<1024>) -> !linx.tile<1024>
  func.return
}

// -----

func.func @unknown_source(%t: !linx.tile<1024>) {
  // CHECK: invalid.mlir:156:3: error: {{.*}}`reads` must name each tile operand
  %dst = linx.thistogram %t, %t valid [1, 4] cols 4 of ui16 byte 1 into ui8 reads ["t#1", "t#17"] : (!linx.tile<1024>, !linx.tile<1024>) -> !linx.tile<1024>
  func.return
}

// -----

func.func @source_in_another_hand(%t: !linx.tile<256, u>, %r: !linx.reg) {
  // CHECK: invalid.mlir:164:3: error: {{.*}}t#1 is not in the hand of !linx.tile<256, u>
  linx.tstore %t, %r valid [1, 4] cols 4 of ui8 reads ["t#1"] : !linx.tile<256, u>, !linx.reg
  func.return
}

// -----

func.func @unknown_relation(%r: !linx.reg) {
  // CHECK: invalid.mlir:172:3: error: {{.*}}one of eq, ne, lt, ge, ltu, geu, found "gt"
  %flag = linx.cmp "gt" %r, %r : (!linx.reg, !linx.reg) -> !linx.reg
  func.return
}

// -----

func.func @misaligned_offset(%r: !linx.reg) {
  // CHECK: invalid.mlir:180:3: error: {{.*}}the offset must be 4 times a signed 12-bit number
  %word = linx.load %r offset 6 bytes 4 : (!linx.reg) -> !linx.reg
  func.return
}

// -----

func.func @odd_width(%r: !linx.reg) {
  // CHECK: invalid.mlir:188:3: error: {{.*}}1, 2, 4 or 8 bytes, found 3
  linx.store %r, %r bytes 3 : !linx.reg, !linx.reg
  func.return
}

// -----

func.func @one_tile_short(%t: !linx.tile<8>) {
  // CHECK: invalid.mlir:196:3: error: {{.*}}it takes 2 tile(s), then 0 register(s)
  %sum = linx.tadd %t valid [1, 8] cols 8 of ui8 : (!linx.tile<8>) -> !linx.tile<8>
  func.return
}

// -----

func.func @scalar_in_zero(%r: !linx.reg<zero>) {
  // CHECK: invalid.mlir:204:3: error: {{.*}}cannot read zero
  %t = linx.texpands %r valid [1, 8] cols 8 of ui8 : (!linx.reg<zero>) -> !linx.tile<8>
  func.return
}

// -----

func.func @size_on_the_stack(%r: !linx.reg, %n: !linx.reg<slot0>) {
  // CHECK: invalid.mlir:212:3: error: {{.*}}cannot read from the stack
  %t = linx.tload %r valid [%n, 8] cols 8 of ui8 : (!linx.reg, !linx.reg<slot0>) -> !linx.tile<8>
  func.return
}

// -----

func.func @arm_without_value(%r: !linx.reg) {
  // CHECK: invalid.mlir:220:3: error: {{.*}}each arm must end in a linx.yield of the results' types
  %v = linx.if "eq" %r, %r : (!linx.reg, !linx.reg) -> !linx.reg { linx.yield %r : !linx.reg } else { linx.yield }
  func.return
}
