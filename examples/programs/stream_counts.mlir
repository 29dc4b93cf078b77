// Adds a chunk of bytes to a stream's counts, and gives the largest symbol and the largest count
// so far, as an entropy coder needs them. Start with zeros, and pass the new counts back in.

!chunk = !hist.tile<1x?xui8>
!counts = !hist.tile<1x256xui64>
!number = !hist.tile<1x1xui64>

func.func @stream_counts(%before: !counts, %chunk: !chunk) -> (!counts, !number, !number) {
  %new = hist.histogram %chunk byte 0 frequencies : (!chunk) -> !counts
  %counts = hist.add %before, %new : (!counts, !counts) -> !counts

  // The largest symbol is the bin of the first element from the top.
  %first = arith.constant 1 : index
  %running = hist.scan %counts : (!counts) -> !counts
  %symbol, %rank = hist.find_bin %running, %first largest : (!counts, index) -> (!number, !number)

  %most = hist.reduce %counts by max axis 1 : (!counts) -> !number
  func.return %counts, %symbol, %most : !counts, !number, !number
}
