// A function of tiles calls another. -p runs passes first, and `check` then checks them too.
//
// RUN: EXECUTE --target scalar 1,2,100 | EXPECT
// RUN: EXECUTE -p inline-tile-calls,convert-hist-to-scf 1,2,100 | EXPECT
// CHECK: 4 8 144

!row = !hist.tile<1x3xui8>

func.func private @double(%a: !row) -> !row {
  %sum = hist.add %a, %a : (!row, !row) -> !row
  func.return %sum : !row
}

func.func @quadruple(%a: !row) -> !row {
  %twice = func.call @double(%a) : (!row) -> !row
  %four_times = func.call @double(%twice) : (!row) -> !row
  func.return %four_times : !row
}
