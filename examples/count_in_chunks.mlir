// Adds the counts of a buffer's bytes to 256 totals, 4,096 bytes at a time.
// Tile ops work on views of memrefs here, and stand in a loop of stock ops.
!chunk = !hist.tile<1x?xui8>
!counts = !hist.tile<1x256xui64>

func.func @count_in_chunks(%bytes: memref<?xi8>, %size: index, %totals: memref<256xi64>) {
  %zero = arith.constant 0 : index
  %most = arith.constant 4096 : index
  %sum = hist.view %totals : memref<256xi64> to !counts
  scf.for %start = %zero to %size step %most {
    %left = arith.subi %size, %start : index
    %count = arith.minui %left, %most : index
    %chunk = hist.view %bytes[%start] sizes(%count) : memref<?xi8> to !chunk
    %counts = hist.histogram %chunk byte 0 frequencies : (!chunk) -> !counts
    hist.add %sum, %counts into %sum : (!counts, !counts) -> !counts
  }
  func.return
}
