builtin.module attributes {tilehist.target = "linx"} {
  func.func @low_byte(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>) attributes {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} {
    %src_address = linx.address %src : (memref<?xi16>) -> !linx.reg<a0>
    %idx_address = linx.address %idx : (memref<?xi8>) -> !linx.reg<a1>
    %result0_address = linx.address %result0 : (memref<?xi32>) -> !linx.reg<a2>
    %0 = linx.addi 1 : () -> !linx.reg<x0>
    %1 = linx.tload %idx_address, %0 valid[2, 1] cols 4 of ui8 : (!linx.reg<a1>, !linx.reg<x0>) -> !linx.tile<256, u>
    %2 = linx.tload %src_address valid[2, 128] cols 128 of ui16 : (!linx.reg<a0>) -> !linx.tile<512, t>
    %3 = linx.thistogram %2, %1 valid[2, 128] cols 128 of ui16 byte 0 into ui32 reads ["t#1", "u#1"] : (!linx.tile<512, t>, !linx.tile<256, u>) -> !linx.tile<2048, m>
    linx.tstore %3, %result0_address valid[2, 256] cols 256 of ui32 reads ["m#1"] : !linx.tile<2048, m>, !linx.reg<a2>
    func.return
  }
}
