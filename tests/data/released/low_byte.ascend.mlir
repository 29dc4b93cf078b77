builtin.module attributes {tilehist.target = "ascend"} {
  func.func @low_byte(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>) attributes {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %c256 = arith.constant 256 : index
    %c8_i16 = arith.constant 8 : i16
    %c2 = arith.constant 2 : index
    %core = ascend.core_index
    %cores = ascend.core_count
    %piece = ascend.local_buffer {address = 32 : i64, count = 512 : i64} : !ascend.local<i16>
    ascend.set_flag v to mte2, %c0
    ascend.set_flag v to mte2, %c1
    %totals = ascend.local_buffer {address = 1568 : i64, count = 512 : i64} : !ascend.local<i32>
    ascend.set_flag mte3 to v, %c0
    ascend.set_flag mte3 to v, %c1
    %0, %1 = scf.for %row = %core to %c2 step %cores iter_args(%out_slot = %c0, %in_slot = %c0) -> (index, index) {
      %2 = arith.muli %row, %c128 : index
      ascend.wait_flag v to mte2, %in_slot
      %3 = arith.muli %in_slot, %c256 : index
      %piece_slot = ascend.advance %piece, %3 : (!ascend.local<i16>, index) -> !ascend.local<i16>
      ascend.copy_in %piece_slot, %src, %2, %c128 : !ascend.local<i16>, memref<?xi16>, index, index
      ascend.set_flag mte2 to v, %in_slot
      ascend.wait_flag mte2 to v, %in_slot
      %4 = ascend.get_value %idx, %row : (memref<?xi8>, index) -> i8
      %5 = arith.extui %4 : i8 to i16
      %prefix = arith.shli %5, %c8_i16 : i16
      %6 = arith.shrui %prefix, %c8_i16 : i16
      %7 = arith.trunci %6 : i16 to i8
      ascend.wait_flag mte3 to v, %out_slot
      %8 = arith.muli %out_slot, %c256 : index
      %totals_slot = ascend.advance %totals, %8 : (!ascend.local<i32>, index) -> !ascend.local<i32>
      func.call @count_row(%totals_slot, %piece_slot, %7) : (!ascend.local<i32>, !ascend.local<i16>, i8) -> ()
      ascend.set_flag v to mte3, %out_slot
      ascend.wait_flag v to mte3, %out_slot
      %9 = arith.muli %row, %c256 : index
      ascend.copy_out %totals_slot, %result0, %9, %c256 : !ascend.local<i32>, memref<?xi32>, index, index
      ascend.set_flag mte3 to v, %out_slot
      %10 = arith.xori %out_slot, %c1 : index
      ascend.set_flag v to mte2, %in_slot
      %11 = arith.xori %in_slot, %c1 : index
      scf.yield %10, %11 : index, index
    }
    ascend.wait_flag v to mte2, %c0
    ascend.wait_flag v to mte2, %c1
    ascend.wait_flag mte3 to v, %c0
    ascend.wait_flag mte3 to v, %c1
    ascend.barrier all
    func.return
  }
  func.func private @count_row(%totals: !ascend.local<i32>, %data: !ascend.local<i16>, %wanted: i8) attributes {ascend.vector_function} {
    %c0_i16 = arith.constant 0 : i16
    %c0_i32 = arith.constant 0 : i32
    %c128_i32 = arith.constant 128 : i32
    %x0_b16 = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %all_b32 = ascend.create_mask : vector<64xi1>
    %c64_i32 = arith.constant 64 : i32
    %c192_i32 = arith.constant 192 : i32
    %low_bins = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %high_bins = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %tail, %0 = ascend.update_mask %c128_i32 : (i32) -> (vector<256xi1>, i32)
    %byte0s, %byte1s = ascend.load_deinterleaved %data, %c0_i32 : (!ascend.local<i16>, i32) -> (vector<256xi8>, vector<256xi8>)
    %matches = ascend.compares eq, %byte1s, %wanted, %tail : (vector<256xi8>, i8, vector<256xi1>) -> vector<256xi1>
    %low_bins_1 = ascend.histograms low, accumulate, %low_bins, %byte0s, %matches : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
    %high_bins_1 = ascend.histograms high, accumulate, %high_bins, %byte0s, %matches : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
    %1, %2 = ascend.interleave %low_bins_1, %x0_b16 : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
    %3 = vector.bitcast %1 : vector<128xi16> to vector<64xi32>
    %4 = vector.bitcast %2 : vector<128xi16> to vector<64xi32>
    %5, %6 = ascend.interleave %high_bins_1, %x0_b16 : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
    %7 = vector.bitcast %5 : vector<128xi16> to vector<64xi32>
    %8 = vector.bitcast %6 : vector<128xi16> to vector<64xi32>
    ascend.store %totals, %c0_i32, %3, %all_b32 : !ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>
    ascend.store %totals, %c64_i32, %4, %all_b32 : !ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>
    ascend.store %totals, %c128_i32, %7, %all_b32 : !ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>
    ascend.store %totals, %c192_i32, %8, %all_b32 : !ascend.local<i32>, i32, vector<64xi32>, vector<64xi1>
    func.return
  }
}
