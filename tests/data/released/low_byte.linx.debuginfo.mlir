builtin.module attributes {tilehist.target = "linx"} {
  func.func @low_byte(%src: memref<?xi16> loc(unknown), %idx: memref<?xi8> loc(unknown), %result0: memref<?xi32> loc(unknown)) attributes {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} {
    %src_address = linx.address %src : (memref<?xi16>) -> !linx.reg loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    %result0_address = linx.address %result0 : (memref<?xi32>) -> !linx.reg loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    %idx_address = linx.address %idx : (memref<?xi8>) -> !linx.reg loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    %0 = linx.addi 1 : () -> !linx.reg loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    %1 = linx.tload %idx_address, %0 valid[2, 1] cols 4 of ui8 : (!linx.reg, !linx.reg) -> !linx.tile<256, u> loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    %2 = linx.tload %src_address valid[2, 128] cols 128 of ui16 : (!linx.reg) -> !linx.tile<512, t> loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    %3 = linx.thistogram %2, %1 valid[2, 128] cols 128 of ui16 byte 0 into ui32 reads ["t#1", "u#1"] : (!linx.tile<512, t>, !linx.tile<256, u>) -> !linx.tile<2048, m> loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    linx.tstore %3, %result0_address valid[2, 256] cols 256 of ui32 reads ["m#1"] : !linx.tile<2048, m>, !linx.reg loc("  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>"("low_byte.mlir":4:3))
    func.return loc("func.func @low_byte(%src: !hist.tile<2x128xui16>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32> {"("low_byte.mlir":3:1))
  } loc("func.func @low_byte(%src: !hist.tile<2x128xui16>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32> {"("low_byte.mlir":3:1))
} loc(""("low_byte.mlir":0:1))
