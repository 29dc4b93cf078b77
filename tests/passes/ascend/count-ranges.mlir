// One loop bisects in registers and counts, and stores nothing between.
//
// RUN: tilehist-opt %s -p convert-hist-to-ascend | filecheck %s --check-prefix IR
// RUN: tilehist run %s --target ascend --profile -- -1,0,0.5,1,2,nan,3 0,1,2,3 256 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix RAN < %t
// CHECK: {{^2 1 1 2( 0){252}$}}
// RAN: ascend.histograms

!x = !hist.tile<1x?xf32>
func.func @count(%src: !x, %edges: !x, %bins: index) -> !hist.tile<1x?xsi64> {
  %dst = hist.count_ranges %src, %edges bins %bins : (!x, !x, index) -> !hist.tile<1x?xsi64>
  func.return %dst : !hist.tile<1x?xsi64>
}

// IR:      %probes{{.*}} = ascend.or
// IR:      ascend.permute
// IR-NOT:  ascend.store
// IR:      ascend.histograms low, frequency
