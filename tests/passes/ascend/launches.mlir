// RUN: tilehist-opt %s -p convert-hist-to-ascend,verify-ascend-limits | filecheck %s
// RUN: tilehist-opt %s -t 'tilehist{target=ascend output=cpp}' | filecheck %s --check-prefix CPP
// RUN: EXECUTE -p convert-hist-to-ascend --target ascend '1,9,5;7,2,8;3,6,4' | EXPECT --check-prefix OUT

// Cores share the rows of the top-k. Core 0 then reads all their rows as one, in a later launch.
func.func @route(%logits: !hist.tile<3x3xui8>) -> !hist.tile<1x3xsi32> {
  %k = arith.constant 2 : index
  %best, %experts = hist.topk %logits, %k : (!hist.tile<3x3xui8>, index) -> (!hist.tile<3x2xui8>, !hist.tile<3x2xsi32>)
  %flat = hist.reshape %experts : (!hist.tile<3x2xsi32>) -> !hist.tile<1x6xsi32>
  %counts = hist.bincount %flat : (!hist.tile<1x6xsi32>) -> !hist.tile<1x3xsi32>
  %starts = hist.scan %counts exclusive : (!hist.tile<1x3xsi32>) -> !hist.tile<1x3xsi32>
  func.return %starts : !hist.tile<1x3xsi32>
}
// OUT: 0 1 3

// CHECK-LABEL: func.func @route(%logits: memref<?xi8>, %starts: memref<?xi32>, %scratch: memref<?xi8>)
// CHECK-NEXT:    func.call @route_kernel1(%logits, %scratch)
// CHECK-NEXT:    func.call @route_kernel2(%starts, %scratch)
// CHECK-NEXT:    func.return
// CHECK-LABEL: func.func private @topk_experts(%logits: memref<?xi8>, %experts: memref<?xi32>)
// CHECK-SAME:    ascend.scalar_function
// CHECK-LABEL: func.func private @route_kernel1(
// CHECK-SAME:    ascend.kernel
// CHECK:         func.call @topk_experts(%logits, %experts)
// CHECK-LABEL: func.func private @route_kernel2(
// CHECK:         scf.if
// CHECK-NEXT:      func.call @bincount_counts(%experts, %counts)
// CHECK:         scf.if
// CHECK-NEXT:      func.call @scan_starts(%counts, %starts)

// CPP:      // _, experts = hist.topk(logits, 2)
// CPP-NEXT: // launches.mlir:8: %best, %experts = hist.topk %logits, %k
// CPP-NEXT: static __aicore__ inline void topk_experts(__gm__ uint8_t* logits, __gm__ uint32_t* experts)
// CPP:      extern "C" void route_launch(
// CPP:        route_kernel1<<<cores, 0, stream>>>((uint8_t*)logits, (uint8_t*)scratch);
// CPP-NEXT:   route_kernel2<<<cores, 0, stream>>>((uint8_t*)starts, (uint8_t*)scratch);
