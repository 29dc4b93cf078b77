// RUN: tilehist-opt %s -p convert-hist-to-ascend,verify-ascend-limits | filecheck %s
// RUN: tilehist-opt %s -p 'convert-hist-to-ascend{split_rows=true}' | filecheck %s --check-prefix SPLIT
// RUN: tilehist-opt %s -t 'tilehist{target=ascend output=cpp}' | filecheck %s --check-prefix CPP

// A row that fits local memory takes one vector function, while the next row is on its way.
func.func @short_rows(%src: !hist.tile<4x600xui32>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<4x256xui32> {
  %dst = hist.histogram %src, %idx byte 1 : (!hist.tile<4x600xui32>, !hist.tile<2x1xui8>) -> !hist.tile<4x256xui32>
  func.return %dst : !hist.tile<4x256xui32>
}

// A longer one streams in pieces, and its counters are widened after every second piece.
func.func @long_row(%src: !hist.tile<1x200000xui32>) -> !hist.tile<1x256xui64> {
  %dst = hist.histogram %src byte 3 frequencies : (!hist.tile<1x200000xui32>) -> !hist.tile<1x256xui64>
  func.return %dst : !hist.tile<1x256xui64>
}

// The vector unit finds the bins, and values that nobody reads are not gathered.
func.func @top8(%src: !hist.tile<2x512xui16>) -> !hist.tile<2x8xsi64> {
  %k = arith.constant 8 : index
  %values, %indices = hist.topk %src, %k : (!hist.tile<2x512xui16>, index) -> (!hist.tile<2x8xui16>, !hist.tile<2x8xsi64>)
  func.return %indices : !hist.tile<2x8xsi64>
}

// CHECK:       tilehist.target = "ascend"
// CHECK-LABEL: func.func @short_rows(%src: memref<?xi32>, %idx: memref<?xi8>, %dst: memref<?xi32>)
// CHECK-SAME:    tilehist.signature
// CHECK-NEXT:    func.call @histogram_dst(%src, %idx, %dst)

// CHECK-LABEL: func.func private @take_piece(
// CHECK:         ascend.copy_in %{{.*}}, %source, %offset, %count
// CHECK:         ascend.copy_in %{{.*}}, %source, %upcoming, %upcoming_count

// The inner loop has chained compares and no tail mask. The tail follows it.
// CHECK-LABEL: func.func private @count_bytes(
// CHECK-SAME:    ascend.vector_function
// CHECK:         scf.for %repeat = %c0_i16 to %c2_i16 step %c1_i16
// CHECK-NOT:       ascend.update_mask
// CHECK:           %[[FIRST:.*]] = ascend.compares eq, %byte2s, %{{.*}}, %all_b8
// CHECK-NEXT:      %[[BOTH:.*]] = ascend.compares eq, %byte3s, %{{.*}}, %[[FIRST]]
// CHECK-NEXT:      ascend.histograms low, accumulate, %{{.*}}, %byte1s, %[[BOTH]]
// CHECK-NEXT:      ascend.histograms high, accumulate, %{{.*}}, %byte1s, %[[BOTH]]
// CHECK-NEXT:      scf.yield
// CHECK:         ascend.update_mask %c88_i32

// CHECK-LABEL: func.func private @histogram_dst(
// CHECK:         scf.for %row = %first_row to %row_limit step %c1
// CHECK:           func.call @take_piece(%slots, %src, %row_start, %c600, %next_start, %next_count,
// CHECK:           func.call @count_bytes(
// CHECK-NEXT:      ascend.set_flag v to mte3, %out_slot
// CHECK:           ascend.copy_out %totals_slot, %dst, {{.*}}, %c256
// CHECK:         ascend.barrier all
// CHECK-NEXT:    func.return

// CHECK-LABEL: func.func private @histogram_dst_2(
// CHECK:         scf.for %batch = %c0 to %c200000 step %c61440
// CHECK:           scf.for %col = %batch to {{.*}} step %c30720
// CHECK:             func.call @take_piece_2(
// CHECK:             func.call @count_more(
// CHECK:             scf.yield
// CHECK:           func.call @widen(

// CHECK-LABEL: func.func private @topk_indices(
// CHECK:         func.call @pass_over_bins(
// CHECK:         func.call @list_passing(
// CHECK:         ascend.stream_bytes
// CHECK:         func.call @thin(
// CHECK-NOT:     func.call @fetch
// CHECK:         func.call @list_columns(
// CHECK-NOT:     ascend.sync_all

// SPLIT-LABEL: func.func private @histogram_dst_2(
// SPLIT:         ascend.copy_out %totals_slot{{.*}}, %work
// SPLIT:         ascend.sync_all
// SPLIT:         ascend.copy_in %inbox, %work
// SPLIT:         func.call @add_slots

// CPP:       bisheng -shared -fPIC kernel.asc -o libkernel.so --npu-arch=dav-3510
// CPP:       static __simd_vf__ inline void count_bytes(
// CPP:         for (uint16_t repeat = 0; repeat < uint16_t(2); ++repeat) {
// CPP-NOT:       Move
// CPP:           Reg::Histograms<uint8_t, uint16_t, Reg::HistogramsBinType::BIN1, Reg::HistogramsType::ACCUMULATE>(high_bins, byte1s, matches_1);
// CPP-NEXT:    }
// CPP:         asc_vf_call<count_bytes>(
// CPP:       __global__ __vector__ void short_rows(
// CPP:       extern "C" void short_rows_launch(
// CPP:         short_rows<<<cores, 0, stream>>>((uint8_t*)src, (uint8_t*)idx, (uint8_t*)dst);
// CPP:       extern "C" size_t short_rows_scratch_bytes(void) {
