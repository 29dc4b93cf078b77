// The k-th smallest of each row of 16-bit keys, by radix select: two histograms, and no sorting.
// docs/selection.md follows it step by step.

!keys = !hist.tile<?x?xui16>
!counts = !hist.tile<?x256xui32>
!column = !hist.tile<?x1xui64>
!answer = !hist.tile<?x1xui16>

func.func @radix_select(%keys: !keys, %k: index) -> !answer {
  // First pass. The bin where the running count reaches k is the answer's high byte, and %rank is
  // the answer's place among the keys in that bin.
  %high_counts = hist.histogram %keys byte 1 : (!keys) -> !counts
  %high, %rank = hist.find_bin %high_counts, %k : (!counts, index) -> (!column, !column)

  // Second pass, over only the keys with that high byte. %key is high byte * 256 + low byte.
  %low_counts = hist.histogram %keys byte 0 prefix %high : (!keys, !column) -> !counts
  %key, %nth = hist.find_bin %low_counts, %rank prefix %high
      : (!counts, !column, !column) -> (!column, !column)

  // From the key back to the element, so that the same program works for si16, f16 and bf16.
  // `rank %k` makes a k beyond the row an error.
  %answer = hist.pick %keys, %key, %nth rank %k : (!keys, !column, !column, index) -> !answer
  func.return %answer : !answer
}
