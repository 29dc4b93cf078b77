// Sparse attention: each query keeps its k best scores (2,048, say) among the keys up to its own
// position. A query with fewer keys ends in scores of 0 and indices of -1.

!scores = !hist.tile<?x?xbf16>
!indices = !hist.tile<?x?xsi32>
!column = !hist.tile<?x1xsi32>

func.func @causal_topk(%scores: !scores, %positions: !column, %k: index) -> (!scores, !indices) {
  %lengths = hist.map %positions : (!column) -> !column (%position: i32) {
    %one = arith.constant 1 : i32
    %length = arith.addi %position, %one : i32
    hist.yield %length : i32
  }
  %values, %indices = hist.topk %scores, %k lengths %lengths
      : (!scores, index, !column) -> (!scores, !indices)
  func.return %values, %indices : !scores, !indices
}
