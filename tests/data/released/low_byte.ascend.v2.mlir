builtin.module attributes {tilehist.target = "ascend"} {
  func.func @low_byte(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>) attributes {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %c-1 = arith.constant -1 : index
    %c0_i1 = arith.constant false
    %c128 = arith.constant 128 : index
    %c8_i16 = arith.constant 8 : i16
    %c256 = arith.constant 256 : index
    %c320 = arith.constant 320 : index
    %c3 = arith.constant 3 : index
    %c384 = arith.constant 384 : index
    %c-1_i1 = arith.constant true
    %core = ascend.core_index
    %cores = ascend.core_count
    %0 = arith.subi %cores, %c1 : index
    %1 = arith.addi %0, %c2 : index
    %2 = arith.divui %1, %cores : index
    %3 = arith.muli %core, %2 : index
    %first_row = arith.minui %3, %c2 : index
    %4 = arith.addi %core, %c1 : index
    %5 = arith.cmpi eq, %4, %cores : index
    %6 = arith.addi %first_row, %2 : index
    %7 = arith.minui %6, %c2 : index
    %row_limit = arith.select %5, %c2, %7 : index
    %slots = ascend.local_buffer {address = 0 : i64, count = 640 : i64} : !ascend.local<i16>
    %totals = ascend.local_buffer {address = 1792 : i64, count = 576 : i64} : !ascend.local<i32>
    ascend.set_flag mte3 to v, %c0
    ascend.set_flag mte3 to v, %c1
    %arriving, %8, %9, %10, %11 = scf.for %row = %first_row to %row_limit step %c1 iter_args(%arriving_1 = %c0_i1, %spare = %c-1, %held = %c-1, %slot = %c0, %out_slot = %c0) -> (i1, index, index, index, index) {
      %12 = arith.addi %row, %c1 : index
      %13 = arith.cmpi slt, %12, %row_limit : index
      %next_length = scf.if %13 -> (index) {
        scf.yield %c128 : index
      } else {
        scf.yield %c0 : index
      }
      %14 = arith.muli %row, %c128 : index
      %15 = arith.addi %row, %c1 : index
      %upcoming = arith.muli %15, %c128 : index
      %16 = ascend.get_value %idx, %row : (memref<?xi8>, index) -> i8
      %17 = arith.extui %16 : i8 to i16
      %prefix = arith.shli %17, %c8_i16 : i16
      %18 = arith.shrui %prefix, %c8_i16 : i16
      %19 = arith.trunci %18 : i16 to i8
      %20 = arith.muli %row, %c256 : index
      ascend.wait_flag mte3 to v, %out_slot
      %21 = arith.muli %out_slot, %c320 : index
      %totals_slot = ascend.advance %totals, %21 : (!ascend.local<i32>, index) -> !ascend.local<i32>
      %22 = arith.cmpi ne, %held, %14 : index
      %arriving_2, %spare_1, %held_1, %slot_1 = scf.if %22 -> (i1, index, index, index) {
        %23 = arith.cmpi ne, %held, %14 : index
        %24 = arith.cmpi ne, %spare, %14 : index
        %25 = arith.andi %23, %24 : i1
        %arriving_3, %spare_2 = scf.if %25 -> (i1, index) {
          scf.if %arriving_1 {
            ascend.wait_flag mte2 to v, %c3
          }
          ascend.set_flag v to mte2, %c2
          ascend.wait_flag v to mte2, %c2
          %26 = arith.xori %slot, %c1 : index
          %27 = arith.muli %26, %c384 : index
          %28 = ascend.advance %slots, %27 : (!ascend.local<i16>, index) -> !ascend.local<i16>
          ascend.copy_in %28, %src, %14, %c128 : !ascend.local<i16>, memref<?xi16>, index, index
          ascend.set_flag mte2 to v, %c3
          scf.yield %c-1_i1, %14 : i1, index
        } else {
          scf.yield %arriving_1, %spare : i1, index
        }
        scf.if %arriving_3 {
          ascend.wait_flag mte2 to v, %c3
        }
        %29 = arith.xori %slot, %c1 : index
        scf.yield %c0_i1, %held, %spare_2, %29 : i1, index, index, index
      } else {
        scf.yield %arriving_1, %spare, %held, %slot : i1, index, index, index
      }
      %30 = arith.muli %slot_1, %c384 : index
      %piece = ascend.advance %slots, %30 : (!ascend.local<i16>, index) -> !ascend.local<i16>
      %upcoming_count = arith.minui %next_length, %c256 : index
      %31 = arith.cmpi ne, %held_1, %upcoming : index
      %32 = arith.cmpi ne, %spare_1, %upcoming : index
      %33 = arith.andi %31, %32 : i1
      %34 = arith.cmpi sgt, %upcoming_count, %c0 : index
      %35 = arith.andi %33, %34 : i1
      %36, %37 = scf.if %35 -> (i1, index) {
        scf.if %arriving_2 {
          ascend.wait_flag mte2 to v, %c3
        }
        ascend.set_flag v to mte2, %c2
        ascend.wait_flag v to mte2, %c2
        %38 = arith.xori %slot_1, %c1 : index
        %39 = arith.muli %38, %c384 : index
        %40 = ascend.advance %slots, %39 : (!ascend.local<i16>, index) -> !ascend.local<i16>
        ascend.copy_in %40, %src, %upcoming, %upcoming_count : !ascend.local<i16>, memref<?xi16>, index, index
        ascend.set_flag mte2 to v, %c3
        scf.yield %c-1_i1, %upcoming : i1, index
      } else {
        scf.yield %arriving_2, %spare_1 : i1, index
      }
      func.call @count(%totals_slot, %piece, %19) : (!ascend.local<i32>, !ascend.local<i16>, i8) -> ()
      ascend.set_flag v to mte3, %out_slot
      ascend.wait_flag v to mte3, %out_slot
      ascend.copy_out %totals_slot, %result0, %20, %c256 : !ascend.local<i32>, memref<?xi32>, index, index
      ascend.set_flag mte3 to v, %out_slot
      %41 = arith.xori %out_slot, %c1 : index
      scf.yield %36, %37, %held_1, %slot_1, %41 : i1, index, index, index, index
    }
    ascend.wait_flag mte3 to v, %c0
    ascend.wait_flag mte3 to v, %c1
    scf.if %arriving {
      ascend.wait_flag mte2 to v, %c3
    }
    ascend.barrier all
    func.return
  }
  func.func private @count(%totals: !ascend.local<i32>, %data: !ascend.local<i16>, %wanted: i8) attributes {ascend.vector_function} {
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
