// RUN: tilehist-opt %s -p convert-hist-to-host --split-input-file | filecheck %s
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=generic}' --split-input-file | filecheck %s --check-prefix GENERIC
// RUN: not tilehist-opt %s -p 'convert-hist-to-host{isa=mmx}' 2>&1 | filecheck %s --check-prefix UNKNOWN
// RUN: not tilehist-opt %s -p 'convert-hist-to-host{isa=avx2 kernel=popcount}' 2>&1 | filecheck %s --check-prefix LACKING

// LACKING: error: {{.*}}the avx2 family has no popcount kernel
// UNKNOWN: error: {{.*}}unknown isa 'mmx'; choose one of: avx512-gfni, avx512, avx2, generic

// GENERIC-NOT: avx.
// GENERIC: func.func private @count_in_tables
// GENERIC-NOT: avx.

// Static sizes choose the kernel, and leave no other behind.
func.func @short(%src: !hist.tile<64x128xui8>) -> !hist.tile<64x256xui32> {
  %dst = hist.histogram %src byte 0 : (!hist.tile<64x128xui8>) -> !hist.tile<64x256xui32>
  func.return %dst : !hist.tile<64x256xui32>
}
// CHECK-LABEL: func.func @short
// CHECK:       %tables = memref.alloca() {{.*}} : memref<2048xi8>
// CHECK-NOT:   func.call

// -----

func.func @medium(%src: !hist.tile<4x4096xui16>) -> !hist.tile<4x256xui32> {
  %dst = hist.histogram %src byte 1 : (!hist.tile<4x4096xui16>) -> !hist.tile<4x256xui32>
  func.return %dst : !hist.tile<4x256xui32>
}
// CHECK-LABEL: func.func @medium
// CHECK-NOT:   hot_values
// CHECK:       func.call @count_by_popcount
// CHECK:       func.func private @count_by_popcount
// CHECK:       vec.rotate
// CHECK:       avx.vpternlogq
// CHECK:       avx.vgf2p8affineqb
// CHECK:       avx.vpcompress
// CHECK-NOT:   hot_values

// -----

// On a long row, a sample decides at run time.
func.func @long(%src: !hist.tile<1x262144xui32>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 3 : (!hist.tile<1x262144xui32>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}
// CHECK-LABEL: func.func @long
// CHECK:       %[[SKEWED:.*]] = func.call @choose_hot_values
// CHECK-NEXT:  scf.if %[[SKEWED]] -> (index) {
// CHECK-NEXT:    func.call @count_with_hot_values
// CHECK:       func.call @count_by_popcount

// -----

func.func @filtered(%src: !hist.tile<1x4096xui16>, %idx: !hist.tile<1x1xui8>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<1x4096xui16>, !hist.tile<1x1xui8>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}
// CHECK-LABEL: func.func @filtered
// CHECK:       func.call @count_by_compressing
// CHECK:       func.func private @count_by_compressing
// CHECK:       %[[MATCH:.*]] = vec.cmp eq
// CHECK-NEXT:  avx.vpcompress %{{.*}}, %[[MATCH]]

// -----

// Scratch is a fifth of one row, up to a limit, however many rows there are.
func.func @median(%src: !hist.tile<?x?xui16>, %k: index) -> !hist.tile<?x1xui16> {
  %value = hist.kth_value %src, %k : (!hist.tile<?x?xui16>, index) -> !hist.tile<?x1xui16>
  func.return %value : !hist.tile<?x1xui16>
}
// CHECK-LABEL: func.func @median
// CHECK-SAME:  scratch = {{.*}}"2 * (min(add(min(div(src.cols,5),4194304),4096),src.cols) / 1 + 0)"
// CHECK:       func.call @gather_range
