// Spreads the grey levels of an 8-bit image, so that its cumulative histogram is a line.

!image = !hist.tile<?x?xui8>
!per_row = !hist.tile<?x256xui32>
!cdf = !hist.tile<1x256xui64>
!number = !hist.tile<1x1xui64>
!table = !hist.tile<1x256xui8>

func.func @equalize(%image: !image) -> !image {
  %per_row = hist.histogram %image byte 0 : (!image) -> !per_row
  %cdf = hist.reduce %per_row by add axis 0 : (!per_row) -> !cdf
  %last = arith.constant 255 : index
  %pixels = hist.slice %cdf col %last : (!cdf, index) -> !number

  %table = hist.map %cdf, %pixels : (!cdf, !number) -> !table (%darker: i64, %all: i64) {
    %white = arith.constant 255 : i64
    %scaled = arith.muli %darker, %white : i64
    %level = arith.divui %scaled, %all : i64
    %byte = arith.trunci %level : i64 to i8
    hist.yield %byte : i8
  }
  %equalized = hist.gather %table, %image : (!table, !image) -> !image
  func.return %equalized : !image
}
