// The k largest scores of each row, best first, and the columns that they came from.

!scores = !hist.tile<?x?xf32>
!columns = !hist.tile<?x?xsi64>

func.func @topk(%scores: !scores, %k: index) -> (!scores, !columns) {
  %best, %columns = hist.topk %scores, %k sorted : (!scores, index) -> (!scores, !columns)
  func.return %best, %columns : !scores, !columns
}
