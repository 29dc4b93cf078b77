builtin.module attributes {tilehist.target = "linx"} {
  func.func @low_byte(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>) attributes {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} {
    %src_address = linx.address %src : (memref<?xi16>) -> !linx.reg
    %result0_address = linx.address %result0 : (memref<?xi32>) -> !linx.reg
    %idx_address = linx.address %idx : (memref<?xi8>) -> !linx.reg
    %0 = linx.addi 1 : () -> !linx.reg
    %1 = linx.tload %idx_address, %0 valid[2, 1] cols 4 of ui8 : (!linx.reg, !linx.reg) -> !linx.tile<8>
    %2 = linx.tload %src_address valid[2, 128] cols 128 of ui16 : (!linx.reg) -> !linx.tile<512>
    %3 = linx.thistogram %2, %1 valid[2, 128] cols 128 of ui16 byte 0 into ui32 : (!linx.tile<512>, !linx.tile<8>) -> !linx.tile<2048>
    linx.tstore %3, %result0_address valid[2, 256] cols 256 of ui32 : !linx.tile<2048>, !linx.reg
    func.return
  }
}
