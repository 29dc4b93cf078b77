// RUN: tilehist-opt %s 2>&1 | filecheck %s

!keys = !hist.tile<2x8xui8>
!counts = !hist.tile<2x256xui32>
!column = !hist.tile<2x1xui64>

func.func @frequencies(%src: !keys, %k: index) {
  // CHECK: plain_counts.mlir:12:3: warning: hist.find_bin needs cumulative counts, but these are plain frequencies
  // CHECK: plain_counts.mlir:10:3: note: they are counted here
  %plain = hist.histogram %src byte 0 frequencies : (!keys) -> !counts
  %twice = hist.add %plain, %plain : (!counts, !counts) -> !counts
  %found:2 = hist.find_bin %twice, %k : (!counts, index) -> (!column, !column)

  // CHECK: plain_counts.mlir:17:3: warning: hist.scatter needs cumulative counts
  // CHECK: plain_counts.mlir:16:3: note: they are counted here
  %counted = hist.bincount %src : (!keys) -> !counts
  %moved:2 = hist.scatter %src, %counted byte 0 : (!keys, !counts) -> (!keys, !hist.tile<2x8xsi64>)

  // CHECK-NOT: warning:
  %summed = hist.scan %counted : (!counts) -> !counts
  %fine:2 = hist.find_bin %summed, %k : (!counts, index) -> (!column, !column)
  func.return
}
