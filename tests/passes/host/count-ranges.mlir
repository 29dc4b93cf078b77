// A plan is made once. Each block's slots are guessed by it, and tallied or counted by popcount.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512-gfni}' | filecheck %s --check-prefix IR
// RUN: tilehist run %s --cpu x86-64-v3 --interpret -- -1,0,0.5,1,2,nan,3 0,1,2,3 3 | EXPECT
// CHECK: 2 1 1

!x = !hist.tile<1x?xf32>
func.func @count(%src: !x, %edges: !x, %bins: index) -> !hist.tile<1x?xsi64> {
  %dst = hist.count_ranges %src, %edges bins %bins : (!x, !x, index) -> !hist.tile<1x?xsi64>
  func.return %dst : !hist.tile<1x?xsi64>
}

// IR: func.call @load_thresholds
// IR: func.call @fill_table
// IR: func.call @find_slots
// IR: func.call @count_by_popcount
