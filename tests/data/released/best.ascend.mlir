builtin.module attributes {tilehist.target = "ascend"} {
  func.func @best(%src: memref<?xi8>, %result0: memref<?xi8>, %result1: memref<?xi64>) attributes {tilehist.signature = {arguments = ["src: ui8[1, 6]"], results = ["result0: ui8[1, 2]", "result1: si64[1, 2]"]}} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c6 = arith.constant 6 : index
    %c256 = arith.constant 256 : index
    %c2 = arith.constant 2 : index
    %c128 = arith.constant 128 : index
    %c5 = arith.constant 5 : index
    %c8 = arith.constant 8 : index
    %c128_i32 = arith.constant 128 : i32
    %c0_i32 = arith.constant 0 : i32
    %core = ascend.core_index
    %cores = ascend.core_count
    %piece = ascend.local_buffer {address = 64 : i64, count = 512 : i64} : !ascend.local<i8>
    ascend.set_flag v to mte2, %c0
    ascend.set_flag v to mte2, %c1
    %totals = ascend.local_buffer {address = 1088 : i64, count = 256 : i64} : !ascend.local<i32>
    %positions = ascend.local_buffer {address = 2112 : i64, count = 256 : i64} : !ascend.local<i16>
    %values = ascend.local_buffer {address = 2624 : i64, count = 512 : i64} : !ascend.local<i8>
    %indices = ascend.local_buffer {address = 3136 : i64, count = 512 : i64} : !ascend.local<i64>
    ascend.set_flag mte3 to v, %c0
    ascend.set_flag mte3 to v, %c1
    %0, %1 = scf.for %row = %core to %c1 step %cores iter_args(%2 = %c0, %in_slot = %c0) -> (index, index) {
      %3 = arith.muli %row, %c6 : index
      ascend.wait_flag v to mte2, %in_slot
      %4 = arith.muli %in_slot, %c256 : index
      %piece_slot = ascend.advance %piece, %4 : (!ascend.local<i8>, index) -> !ascend.local<i8>
      ascend.copy_in %piece_slot, %src, %3, %c6 : !ascend.local<i8>, memref<?xi8>, index, index
      ascend.set_flag mte2 to v, %in_slot
      ascend.wait_flag mte2 to v, %in_slot
      func.call @count_row(%totals, %piece_slot) : (!ascend.local<i32>, !ascend.local<i8>) -> ()
      ascend.set_flag v to s, %c2
      ascend.wait_flag v to s, %c2
      %bin, %below, %through = scf.for %halving = %c0 to %c8 step %c1 iter_args(%bin_1 = %c0, %below_1 = %c0, %through_1 = %c6) -> (index, index, index) {
        %5 = arith.shrui %c128, %halving : index
        %beyond = arith.addi %bin_1, %5 : index
        %6 = arith.subi %beyond, %c1 : index
        %7 = ascend.get_value %totals, %6 : (!ascend.local<i32>, index) -> i32
        %8 = arith.extui %7 : i32 to i64
        %total = arith.index_cast %8 : i64 to index
        %falls_short = arith.cmpi sgt, %c5, %total : index
        %9 = arith.select %falls_short, %beyond, %bin_1 : index
        %10 = arith.select %falls_short, %total, %below_1 : index
        %11 = arith.select %falls_short, %through_1, %total : index
        scf.yield %9, %10, %11 : index, index, index
      }
      ascend.set_flag s to v, %c2
      ascend.wait_flag s to v, %c2
      %equal = arith.subi %through, %below : index
      %key = arith.index_cast %bin : index to i8
      %rank = arith.subi %c5, %below : index
      %12 = arith.subi %equal, %rank : index
      %ties = arith.addi %12, %c1 : index
      %crowded = arith.cmpi slt, %ties, %equal : index
      %13 = arith.cmpi sgt, %ties, %c0 : index
      %end_of_ties = arith.select %13, %c6, %c0 : index
      %14 = arith.cmpi sgt, %ties, %c0 : index
      %15 = arith.andi %crowded, %14 : i1
      %16, %end_of_ties_1 = scf.if %15 -> (index, index) {
        ascend.barrier v
        func.call @list_equal(%positions, %piece_slot, %key) : (!ascend.local<i16>, !ascend.local<i8>, i8) -> ()
        ascend.set_flag v to s, %c2
        ascend.wait_flag v to s, %c2
        %listed_bytes = ascend.stream_bytes
        %equal_1 = arith.divui %listed_bytes, %c2 : index
        %17 = arith.cmpi sle, %ties, %equal_1 : index
        %end = scf.if %17 -> (index) {
          %18 = arith.subi %ties, %c1 : index
          %19 = ascend.get_value %positions, %18 : (!ascend.local<i16>, index) -> i16
          %20 = arith.extui %19 : i16 to i64
          %21 = arith.index_cast %20 : i64 to index
          %22 = arith.addi %21, %c1 : index
          scf.yield %22 : index
        } else {
          scf.yield %c6 : index
        }
        ascend.set_flag s to v, %c2
        ascend.wait_flag s to v, %c2
        %23 = arith.minui %ties, %equal_1 : index
        %24 = arith.subi %ties, %23 : index
        scf.yield %24, %end : index, index
      } else {
        scf.yield %ties, %end_of_ties : index, index
      }
      ascend.barrier v
      %25 = arith.index_cast %end_of_ties_1 : index to i16
      func.call @list_chosen(%positions, %piece_slot, %key, %25) : (!ascend.local<i16>, !ascend.local<i8>, i8, i16) -> ()
      ascend.set_flag v to s, %c2
      ascend.wait_flag v to s, %c2
      %listed_bytes_1 = ascend.stream_bytes
      %chosen = arith.divui %listed_bytes_1, %c2 : index
      ascend.set_flag s to v, %c2
      ascend.wait_flag s to v, %c2
      %26 = scf.for %first = %c0 to %chosen step %c256 iter_args(%out_slot = %2) -> (index) {
        %left = arith.subi %chosen, %first : index
        %count = arith.minui %left, %c256 : index
        ascend.wait_flag mte3 to v, %out_slot
        %27 = arith.muli %out_slot, %c256 : index
        %values_slot = ascend.advance %values, %27 : (!ascend.local<i8>, index) -> !ascend.local<i8>
        %28 = arith.muli %out_slot, %c256 : index
        %indices_slot = ascend.advance %indices, %28 : (!ascend.local<i64>, index) -> !ascend.local<i64>
        %listed = ascend.advance %positions, %first : (!ascend.local<i16>, index) -> !ascend.local<i16>
        %elements = arith.index_cast %count : index to i32
        %29 = arith.divui %elements, %c128_i32 : i32
        %whole = arith.trunci %29 : i32 to i16
        %rest = arith.remui %elements, %c128_i32 : i32
        %30 = arith.cmpi ne, %rest, %c0_i32 : i32
        %31 = arith.extui %30 : i1 to i16
        func.call @fetch(%values_slot, %indices_slot, %listed, %piece_slot, %whole, %31, %rest) : (!ascend.local<i8>, !ascend.local<i64>, !ascend.local<i16>, !ascend.local<i8>, i16, i16, i32) -> ()
        ascend.set_flag v to mte3, %out_slot
        ascend.wait_flag v to mte3, %out_slot
        %column = arith.addi %c0, %first : index
        %32 = arith.muli %row, %c2 : index
        %33 = arith.addi %32, %column : index
        ascend.copy_out %values_slot, %result0, %33, %count : !ascend.local<i8>, memref<?xi8>, index, index
        %34 = arith.muli %row, %c2 : index
        %35 = arith.addi %34, %column : index
        ascend.copy_out %indices_slot, %result1, %35, %count : !ascend.local<i64>, memref<?xi64>, index, index
        ascend.set_flag mte3 to v, %out_slot
        %36 = arith.xori %out_slot, %c1 : index
        scf.yield %36 : index
      }
      ascend.set_flag v to mte2, %in_slot
      %37 = arith.xori %in_slot, %c1 : index
      scf.yield %26, %37 : index, index
    }
    ascend.wait_flag v to mte2, %c0
    ascend.wait_flag v to mte2, %c1
    ascend.wait_flag mte3 to v, %c0
    ascend.wait_flag mte3 to v, %c1
    ascend.barrier all
    func.return
  }
  func.func private @count_row(%totals: !ascend.local<i32>, %data: !ascend.local<i8>) attributes {ascend.vector_function} {
    %c0_i16 = arith.constant 0 : i16
    %c0_i32 = arith.constant 0 : i32
    %c6_i32 = arith.constant 6 : i32
    %x0_b16 = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %all_b32 = ascend.create_mask : vector<64xi1>
    %c64_i32 = arith.constant 64 : i32
    %c128_i32 = arith.constant 128 : i32
    %c192_i32 = arith.constant 192 : i32
    %low_bins = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %high_bins = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %tail, %0 = ascend.update_mask %c6_i32 : (i32) -> (vector<256xi1>, i32)
    %byte0s = ascend.load %data, %c0_i32 : (!ascend.local<i8>, i32) -> vector<256xi8>
    %low_bins_1 = ascend.histograms low, accumulate, %low_bins, %byte0s, %tail : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
    %high_bins_1 = ascend.histograms high, accumulate, %high_bins, %byte0s, %tail : (vector<128xi16>, vector<256xi8>, vector<256xi1>) -> vector<128xi16>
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
  func.func private @list_equal(%positions: !ascend.local<i16>, %data: !ascend.local<i8>, %wanted: i8) attributes {ascend.vector_function} {
    %c0_i32 = arith.constant 0 : i32
    %c0_i16 = arith.constant 0 : i16
    %c128_i16 = arith.constant 128 : i16
    %c6_i32 = arith.constant 6 : i32
    %stream = ascend.open_stream
    %tail, %0 = ascend.update_mask %c6_i32 : (i32) -> (vector<256xi1>, i32)
    %byte0s = ascend.load %data, %c0_i32 : (!ascend.local<i8>, i32) -> vector<256xi8>
    %matches = ascend.compares eq, %byte0s, %wanted, %tail : (vector<256xi8>, i8, vector<256xi1>) -> vector<256xi1>
    %here = ascend.arange %c0_i16 : (i16) -> vector<128xi16>
    %1 = ascend.unpack_mask low, %matches : (vector<256xi1>) -> vector<128xi1>
    %kept = ascend.squeeze %here, %1 : (vector<128xi16>, vector<128xi1>) -> vector<128xi16>
    ascend.append %positions, %kept, %stream : !ascend.local<i16>, vector<128xi16>, !ascend.stream
    %here_1 = ascend.arange %c128_i16 : (i16) -> vector<128xi16>
    %2 = ascend.unpack_mask high, %matches : (vector<256xi1>) -> vector<128xi1>
    %kept_1 = ascend.squeeze %here_1, %2 : (vector<128xi16>, vector<128xi1>) -> vector<128xi16>
    ascend.append %positions, %kept_1, %stream : !ascend.local<i16>, vector<128xi16>, !ascend.stream
    ascend.flush %positions, %stream : !ascend.local<i16>, !ascend.stream
    func.return
  }
  func.func private @list_chosen(%positions: !ascend.local<i16>, %data: !ascend.local<i8>, %wanted: i8, %end_of_ties: i16) attributes {ascend.vector_function} {
    %c0_i32 = arith.constant 0 : i32
    %c0_i16 = arith.constant 0 : i16
    %all_b16 = ascend.create_mask : vector<128xi1>
    %c128_i16 = arith.constant 128 : i16
    %c6_i32 = arith.constant 6 : i32
    %stream = ascend.open_stream
    %tail, %0 = ascend.update_mask %c6_i32 : (i32) -> (vector<256xi1>, i32)
    %byte0s = ascend.load %data, %c0_i32 : (!ascend.local<i8>, i32) -> vector<256xi8>
    %beyond = ascend.compares gt, %byte0s, %wanted, %tail : (vector<256xi8>, i8, vector<256xi1>) -> vector<256xi1>
    %matches = ascend.compares eq, %byte0s, %wanted, %tail : (vector<256xi8>, i8, vector<256xi1>) -> vector<256xi1>
    %here = ascend.arange %c0_i16 : (i16) -> vector<128xi16>
    %1 = ascend.unpack_mask low, %matches : (vector<256xi1>) -> vector<128xi1>
    %ties = ascend.compares lt, %here, %end_of_ties, %1 : (vector<128xi16>, i16, vector<128xi1>) -> vector<128xi1>
    %2 = ascend.unpack_mask low, %beyond : (vector<256xi1>) -> vector<128xi1>
    %chosen = ascend.or %2, %ties, %all_b16 : (vector<128xi1>, vector<128xi1>, vector<128xi1>) -> vector<128xi1>
    %kept = ascend.squeeze %here, %chosen : (vector<128xi16>, vector<128xi1>) -> vector<128xi16>
    ascend.append %positions, %kept, %stream : !ascend.local<i16>, vector<128xi16>, !ascend.stream
    %here_1 = ascend.arange %c128_i16 : (i16) -> vector<128xi16>
    %3 = ascend.unpack_mask high, %matches : (vector<256xi1>) -> vector<128xi1>
    %ties_1 = ascend.compares lt, %here_1, %end_of_ties, %3 : (vector<128xi16>, i16, vector<128xi1>) -> vector<128xi1>
    %4 = ascend.unpack_mask high, %beyond : (vector<256xi1>) -> vector<128xi1>
    %chosen_1 = ascend.or %4, %ties_1, %all_b16 : (vector<128xi1>, vector<128xi1>, vector<128xi1>) -> vector<128xi1>
    %kept_1 = ascend.squeeze %here_1, %chosen_1 : (vector<128xi16>, vector<128xi1>) -> vector<128xi16>
    ascend.append %positions, %kept_1, %stream : !ascend.local<i16>, vector<128xi16>, !ascend.stream
    ascend.flush %positions, %stream : !ascend.local<i16>, !ascend.stream
    func.return
  }
  func.func private @fetch(%values: !ascend.local<i8>, %indices: !ascend.local<i64>, %positions: !ascend.local<i16>, %data: !ascend.local<i8>, %whole: i16, %partial: i16, %rest: i32) attributes {ascend.vector_function} {
    %c0_i16 = arith.constant 0 : i16
    %c128_i32 = arith.constant 128 : i32
    %all_b16 = ascend.create_mask : vector<128xi1>
    %all_b64 = ascend.create_mask : vector<32xi1>
    %c32_i32 = arith.constant 32 : i32
    %c64_i32 = arith.constant 64 : i32
    %c96_i32 = arith.constant 96 : i32
    %c1_i16 = arith.constant 1 : i16
    %start = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %start_1 = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %start_2 = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    %start_3 = ascend.duplicate %c0_i16 : (i16) -> vector<128xi16>
    scf.for %repeat = %c0_i16 to %whole step %c1_i16 : i16 {
      %0 = arith.extui %repeat : i16 to i32
      %offset = arith.muli %0, %c128_i32 : i32
      %here = ascend.load %positions, %offset : (!ascend.local<i16>, i32) -> vector<128xi16>
      %1 = ascend.add %here, %start, %all_b16 : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
      %2, %3 = ascend.interleave %1, %start_1 : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
      %4 = vector.bitcast %2 : vector<128xi16> to vector<64xi32>
      %5 = vector.bitcast %3 : vector<128xi16> to vector<64xi32>
      %6, %7 = ascend.interleave %start_2, %start_3 : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
      %8 = vector.bitcast %6 : vector<128xi16> to vector<64xi32>
      %9 = vector.bitcast %7 : vector<128xi16> to vector<64xi32>
      %10, %11 = ascend.interleave %4, %8 : (vector<64xi32>, vector<64xi32>) -> (vector<64xi32>, vector<64xi32>)
      %12 = vector.bitcast %10 : vector<64xi32> to vector<32xi64>
      %13 = vector.bitcast %11 : vector<64xi32> to vector<32xi64>
      %14, %15 = ascend.interleave %5, %9 : (vector<64xi32>, vector<64xi32>) -> (vector<64xi32>, vector<64xi32>)
      %16 = vector.bitcast %14 : vector<64xi32> to vector<32xi64>
      %17 = vector.bitcast %15 : vector<64xi32> to vector<32xi64>
      ascend.store %indices, %offset, %12, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %18 = arith.addi %offset, %c32_i32 : i32
      ascend.store %indices, %18, %13, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %19 = arith.addi %offset, %c64_i32 : i32
      ascend.store %indices, %19, %16, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %20 = arith.addi %offset, %c96_i32 : i32
      ascend.store %indices, %20, %17, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %word = ascend.gather %data, %here, %all_b16 : (!ascend.local<i8>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
      %21 = vector.bitcast %word : vector<128xi16> to vector<256xi8>
      %22 = vector.bitcast %word : vector<128xi16> to vector<256xi8>
      %packed, %23 = ascend.deinterleave %21, %22 : (vector<256xi8>, vector<256xi8>) -> (vector<256xi8>, vector<256xi8>)
      %24, %25 = ascend.update_mask %c128_i32 : (i32) -> (vector<256xi1>, i32)
      ascend.store %values, %offset, %packed, %24 : !ascend.local<i8>, i32, vector<256xi8>, vector<256xi1>
    }
    scf.for %repeat_1 = %c0_i16 to %partial step %c1_i16 : i16 {
      %26 = arith.extui %whole : i16 to i32
      %offset_1 = arith.muli %26, %c128_i32 : i32
      %tail, %27 = ascend.update_mask %rest : (i32) -> (vector<128xi1>, i32)
      %here_1 = ascend.load %positions, %offset_1 : (!ascend.local<i16>, i32) -> vector<128xi16>
      %28 = ascend.add %here_1, %start, %all_b16 : (vector<128xi16>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
      %29, %30 = ascend.interleave %28, %start_1 : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
      %31 = vector.bitcast %29 : vector<128xi16> to vector<64xi32>
      %32 = vector.bitcast %30 : vector<128xi16> to vector<64xi32>
      %33, %34 = ascend.interleave %start_2, %start_3 : (vector<128xi16>, vector<128xi16>) -> (vector<128xi16>, vector<128xi16>)
      %35 = vector.bitcast %33 : vector<128xi16> to vector<64xi32>
      %36 = vector.bitcast %34 : vector<128xi16> to vector<64xi32>
      %37, %38 = ascend.interleave %31, %35 : (vector<64xi32>, vector<64xi32>) -> (vector<64xi32>, vector<64xi32>)
      %39 = vector.bitcast %37 : vector<64xi32> to vector<32xi64>
      %40 = vector.bitcast %38 : vector<64xi32> to vector<32xi64>
      %41, %42 = ascend.interleave %32, %36 : (vector<64xi32>, vector<64xi32>) -> (vector<64xi32>, vector<64xi32>)
      %43 = vector.bitcast %41 : vector<64xi32> to vector<32xi64>
      %44 = vector.bitcast %42 : vector<64xi32> to vector<32xi64>
      ascend.store %indices, %offset_1, %39, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %45 = arith.addi %offset_1, %c32_i32 : i32
      ascend.store %indices, %45, %40, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %46 = arith.addi %offset_1, %c64_i32 : i32
      ascend.store %indices, %46, %43, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %47 = arith.addi %offset_1, %c96_i32 : i32
      ascend.store %indices, %47, %44, %all_b64 : !ascend.local<i64>, i32, vector<32xi64>, vector<32xi1>
      %word_1 = ascend.gather %data, %here_1, %tail : (!ascend.local<i8>, vector<128xi16>, vector<128xi1>) -> vector<128xi16>
      %48 = vector.bitcast %word_1 : vector<128xi16> to vector<256xi8>
      %49 = vector.bitcast %word_1 : vector<128xi16> to vector<256xi8>
      %packed_1, %50 = ascend.deinterleave %48, %49 : (vector<256xi8>, vector<256xi8>) -> (vector<256xi8>, vector<256xi8>)
      %51, %52 = ascend.update_mask %c128_i32 : (i32) -> (vector<256xi1>, i32)
      ascend.store %values, %offset_1, %packed_1, %51 : !ascend.local<i8>, i32, vector<256xi8>, vector<256xi1>
    }
    func.return
  }
}
