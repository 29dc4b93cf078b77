// Only the count with two sources is expanded. Of its cells, ascend and linx then count up to 256
// with their instruction.
//
// RUN: tilehist-opt %s -p 'hist-expand{ops=add grids=true}' | filecheck %s --check-prefix IR
// RUN: tilehist run %s --target ascend --profile 0,1,2,3 1,2 2> %t | EXPECT
// RUN: tilehist run %s --target linx --profile 0,1,2,3 1,2 2>> %t | EXPECT
// RUN: filecheck %s --check-prefix RAN < %t
// CHECK: 1 0 0 2
// RAN:   ascend.histograms
// RAN:   linx.thistogram

!x = !hist.tile<1x?xui16>
func.func @grid(%x: !x, %edges: !x) -> !hist.tile<1x4xsi64> {
  // IR-COUNT-2: hist.search
  // IR:         hist.bincount
  %grid = hist.count_ranges %x, %edges, %x, %edges : (!x, !x, !x, !x) -> !hist.tile<1x4xsi64>
  func.return %grid : !hist.tile<1x4xsi64>
}

func.func private @line(%x: !x, %edges: !x) -> !hist.tile<1x4xsi64> {
  // IR: hist.count_ranges %x, %edges :
  %line = hist.count_ranges %x, %edges : (!x, !x) -> !hist.tile<1x4xsi64>
  func.return %line : !hist.tile<1x4xsi64>
}
