"builtin.module"() ({
  "func.func"() <{sym_name = "low_byte", function_type = (memref<?xi16>, memref<?xi8>, memref<?xi32>) -> ()}> ({
  ^bb0(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>):
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c128 = "arith.constant"() <{value = 128 : index}> : () -> index
    %c256 = "arith.constant"() <{value = 256 : index}> : () -> index
    %c8_i16 = "arith.constant"() <{value = 8 : i16}> : () -> i16
    %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
    %core = "ascend.core_index"() : () -> index
    %cores = "ascend.core_count"() : () -> index
    %piece = "ascend.local_buffer"() <{address = 32 : i64, count = 512 : i64}> : () -> !ascend.local<i16>
    "ascend.set_flag"(%c0) <{source = #ascend<pipe v>, target = #ascend<pipe mte2>}> : (index) -> ()
    "ascend.set_flag"(%c1) <{source = #ascend<pipe v>, target = #ascend<pipe mte2>}> : (index) -> ()
    %totals = "ascend.local_buffer"() <{address = 1568 : i64, count = 512 : i64}> : () -> !ascend.local<i32>
    "ascend.set_flag"(%c0) <{source = #ascend<pipe mte3>, target = #ascend<pipe v>}> : (index) -> ()
    "ascend.set_flag"(%c1) <{source = #ascend<pipe mte3>, target = #ascend<pipe v>}> : (index) -> ()
    %0, %1 = "scf.for"(%core, %c2, %cores, %c0, %c0) ({
    ^bb0(%row: index, %out_slot: index, %in_slot: index):
      %2 = "arith.muli"(%row, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "ascend.wait_flag"(%in_slot) <{source = #ascend<pipe v>, target = #ascend<pipe mte2>}> : (index) -> ()
      %3 = "arith.muli"(%in_slot, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %piece_slot = "ascend.advance"(%piece, %3) : (!ascend.local<i16>, index) -> !ascend.local<i16>
      "ascend.copy_in"(%piece_slot, %src, %2, %c128) : (!ascend.local<i16>, memref<?xi16>, index, index) -> ()
      "ascend.set_flag"(%in_slot) <{source = #ascend<pipe mte2>, target = #ascend<pipe v>}> : (index) -> ()
      "ascend.wait_flag"(%in_slot) <{source = #ascend<pipe mte2>, target = #ascend<pipe v>}> : (index) -> ()
      %4 = "ascend.get_value"(%idx, %row) : (memref<?xi8>, index) -> i8
      %5 = "arith.extui"(%4) : (i8) -> i16
      %prefix = "arith.shli"(%5, %c8_i16) <{overflowFlags = #arith.overflow<none>}> : (i16, i16) -> i16
      %6 = "arith.shrui"(%prefix, %c8_i16) : (i16, i16) -> i16
      %7 = "arith.trunci"(%6) : (i16) -> i8
      "ascend.wait_flag"(%out_slot) <{source = #ascend<pipe mte3>, target = #ascend<pipe v>}> : (index) -> ()
      %8 = "arith.muli"(%out_slot, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %totals_slot = "ascend.advance"(%totals, %8) : (!ascend.local<i32>, index) -> !ascend.local<i32>
      "func.call"(%totals_slot, %piece_slot, %7) <{callee = @count_row}> : (!ascend.local<i32>, !ascend.local<i16>, i8) -> ()
      "ascend.set_flag"(%out_slot) <{source = #ascend<pipe v>, target = #ascend<pipe mte3>}> : (index) -> ()
      "ascend.wait_flag"(%out_slot) <{source = #ascend<pipe v>, target = #ascend<pipe mte3>}> : (index) -> ()
      %9 = "arith.muli"(%row, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "ascend.copy_out"(%totals_slot, %result0, %9, %c256) : (!ascend.local<i32>, memref<?xi32>, index, index) -> ()
      "ascend.set_flag"(%out_slot) <{source = #ascend<pipe mte3>, target = #ascend<pipe v>}> : (index) -> ()
      %10 = "arith.xori"(%out_slot, %c1) : (index, index) -> index
      "ascend.set_flag"(%in_slot) <{source = #ascend<pipe v>, target = #ascend<pipe mte2>}> : (index) -> ()
      %11 = "arith.xori"(%in_slot, %c1) : (index, index) -> index
      "scf.yield"(%10, %11) : (index, index) -> ()
    }) : (index, index, index, index, index) -> (index, index)
    "ascend.wait_flag"(%c0) <{source = #ascend<pipe v>, target = #ascend<pipe mte2>}> : (index) -> ()
    "ascend.wait_flag"(%c1) <{source = #ascend<pipe v>, target = #ascend<pipe mte2>}> : (index) -> ()
    "ascend.wait_flag"(%c0) <{source = #ascend<pipe mte3>, target = #ascend<pipe v>}> : (index) -> ()
    "ascend.wait_flag"(%c1) <{source = #ascend<pipe mte3>, target = #ascend<pipe v>}> : (index) -> ()
    "ascend.barrier"() <{pipe = #ascend<pipe all>}> : () -> ()
    "func.return"() : () -> ()
  }) {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} : () -> ()
  "func.func"() <{sym_name = "count_row", function_type = (!ascend.local<i32>, !ascend.local<i16>, i8) -> (), sym_visibility = "private"}> ({
  ^bb0(%totals: !ascend.local<i32>, %data: !ascend.local<i16>, %wanted: i8):
    %c0_i16 = "arith.constant"() <{value = 0 : i16}> : () -> i16
    %c0_i32 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %c128_i32 = "arith.constant"() <{value = 128 : i32}> : () -> i32
    %x0_b16 = "ascend.duplicate"(%c0_i16) : (i16) -> vector<128xi16>
    %all_b32 = "ascend.create_mask"() : () -> vector<64xi1>
    %c64_i32 = "arith.constant"() <{value = 64 : i32}> : () -> i32
    %c192_i32 = "arith.constant"() <{value = 192 : i32}> : () -> i32
    %low_bins = "ascend.duplicate"(%c0_i16) : (i16) -> vector<128xi16>
    %high_bins = "ascend.duplicate"(%c0_i16) : (i16) -> vector<128xi16>
    %tail, %0 = "ascend.update_mask"(%c128_i32) : (i32) -> (vector<256xi1>, i32)
    %byte0s, %byte1s = "ascend.load_deinterleaved"(%data, %c0_i32) : (!ascend.local<i16>, i32) -> (vector<256xi8>, vector<256xi8>)
    %matches = "ascend.compares"(%byte1s, %wanted, %tail) <{relation = #ascend<relation eq>}> : (vector<256xi8>, i8, vector<256xi1>) -> vector<256xi1>
    %low_bins_1 = "ascend.histograms"(%low_bins, %byte0s, %matches) <{half = #ascend<half low>, counting = #ascend<counting accumulate>}> : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
    %high_bins_1 = "ascend.histograms"(%high_bins, %byte0s, %matches) <{half = #ascend<half high>, counting = #ascend<counting accumulate>}> : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
    %1, %2 = "ascend.interleave"(%low_bins_1, %x0_b16) : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
    %3 = "vector.bitcast"(%1) : (vector<128xi16>) -> vector<64xi32>
    %4 = "vector.bitcast"(%2) : (vector<128xi16>) -> vector<64xi32>
    %5, %6 = "ascend.interleave"(%high_bins_1, %x0_b16) : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
    %7 = "vector.bitcast"(%5) : (vector<128xi16>) -> vector<64xi32>
    %8 = "vector.bitcast"(%6) : (vector<128xi16>) -> vector<64xi32>
    "ascend.store"(%totals, %c0_i32, %3, %all_b32) : (!ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>) -> ()
    "ascend.store"(%totals, %c64_i32, %4, %all_b32) : (!ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>) -> ()
    "ascend.store"(%totals, %c128_i32, %7, %all_b32) : (!ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>) -> ()
    "ascend.store"(%totals, %c192_i32, %8, %all_b32) : (!ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>) -> ()
    "func.return"() : () -> ()
  }) {ascend.vector_function} : () -> ()
}) {tilehist.target = "ascend"} : () -> ()
