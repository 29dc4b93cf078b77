"builtin.module"() ({
  "func.func"() <{sym_name = "low_byte", function_type = (memref<?xi16>, memref<?xi8>, memref<?xi32>) -> ()}> ({
  ^bb0(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>):
    %src_address = "linx.address"(%src) : (memref<?xi16>) -> !linx.reg<a0>
    %result0_address = "linx.address"(%result0) : (memref<?xi32>) -> !linx.reg<a2>
    %idx_address = "linx.address"(%idx) : (memref<?xi8>) -> !linx.reg<a1>
    %0 = "linx.addi"() <{imm = 1 : i64}> : () -> !linx.reg<x0>
    %1 = "linx.tload"(%idx_address, %0) <{valid_rows = 2 : i64, valid_cols = 1 : i64, cols = 4 : i64, element = ui8}> : (!linx.reg<a1>, !linx.reg<x0>) -> !linx.tile<256, u>
    %2 = "linx.tload"(%src_address) <{valid_rows = 2 : i64, valid_cols = 128 : i64, cols = 128 : i64, element = ui16}> : (!linx.reg<a0>) -> !linx.tile<512, t>
    %3 = "linx.thistogram"(%2, %1) <{valid_rows = 2 : i64, valid_cols = 128 : i64, cols = 128 : i64, element = ui16, byte = 0 : i64, counts = ui32, reads = ["t#1", "u#1"]}> : (!linx.tile<512, t>, !linx.tile<256, u>) -> !linx.tile<2048, m>
    "linx.tstore"(%3, %result0_address) <{valid_rows = 2 : i64, valid_cols = 256 : i64, cols = 256 : i64, element = ui32, reads = ["m#1"]}> : (!linx.tile<2048, m>, !linx.reg<a2>) -> ()
    "func.return"() : () -> ()
  }) {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} : () -> ()
}) {tilehist.target = "linx"} : () -> ()
