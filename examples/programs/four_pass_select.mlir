// The k-th smallest of a row of 32-bit keys, in THISTOGRAM's own form: each pass finds one byte of
// the answer, and that byte becomes a further row of the next pass's idx tile.

!keys = !hist.tile<1x?xui32>
!counts = !hist.tile<1x256xui32>
!number = !hist.tile<1x1xui64>
!answer = !hist.tile<1x1xui32>
!idx1 = !hist.tile<1x1xui8>
!idx2 = !hist.tile<2x1xui8>
!idx3 = !hist.tile<3x1xui8>

func.func @four_pass_select(%keys: !keys, %k: index) -> !answer {
  %counts3 = hist.histogram %keys byte 3 : (!keys) -> !counts
  %top8, %k3 = hist.find_bin %counts3, %k : (!counts, index) -> (!number, !number)
  %byte3 = func.call @low_byte(%top8) : (!number) -> !idx1

  %counts2 = hist.histogram %keys, %byte3 byte 2 : (!keys, !idx1) -> !counts
  %top16, %k2 = hist.find_bin %counts2, %k3 prefix %top8
      : (!counts, !number, !number) -> (!number, !number)
  %byte2 = func.call @low_byte(%top16) : (!number) -> !idx1
  %idx2 = hist.concat %byte3, %byte2 axis 0 : (!idx1, !idx1) -> !idx2

  %counts1 = hist.histogram %keys, %idx2 byte 1 : (!keys, !idx2) -> !counts
  %top24, %k1 = hist.find_bin %counts1, %k2 prefix %top16
      : (!counts, !number, !number) -> (!number, !number)
  %byte1 = func.call @low_byte(%top24) : (!number) -> !idx1
  %idx3 = hist.concat %idx2, %byte1 axis 0 : (!idx2, !idx1) -> !idx3

  %counts0 = hist.histogram %keys, %idx3 byte 0 : (!keys, !idx3) -> !counts
  %key, %k0 = hist.find_bin %counts0, %k1 prefix %top24
      : (!counts, !number, !number) -> (!number, !number)
  %answer = hist.map %key : (!number) -> !answer (%wide: i64) {
    %narrow = arith.trunci %wide : i64 to i32
    hist.yield %narrow : i32
  }
  func.return %answer : !answer
}

func.func private @low_byte(%number: !number) -> !idx1 {
  %byte = hist.map %number : (!number) -> !idx1 (%wide: i64) {
    %narrow = arith.trunci %wide : i64 to i8
    hist.yield %narrow : i8
  }
  func.return %byte : !idx1
}
