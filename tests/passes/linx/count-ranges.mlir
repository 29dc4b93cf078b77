// Each edge takes a few blocks, and the bins go to THISTOGRAM without leaving their tile.
//
// RUN: tilehist-opt %s -p convert-hist-to-linx | filecheck %s --check-prefix IR
// RUN: tilehist run %s --target linx --profile -- -1,0,0.5,1,2,nan,3 0,1,2,3 256 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix RAN < %t
// CHECK: {{^2 1 1 2( 0){252}$}}
// RAN: linx.thistogram

!x = !hist.tile<1x?xf32>
func.func @count(%src: !x, %edges: !x, %bins: index) -> !hist.tile<1x?xsi64> {
  %dst = hist.count_ranges %src, %edges bins %bins : (!x, !x, index) -> !hist.tile<1x?xsi64>
  func.return %dst : !hist.tile<1x?xsi64>
}

// IR:      scf.for %edge
// IR:      linx.tmax
// IR-NOT:  linx.tstore
// IR:      %[[BINS:.*]] = linx.tcvt
// IR-NOT:  linx.tstore
// IR:      linx.thistogram %[[BINS]],
