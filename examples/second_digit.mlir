// The THISTOGRAM manual's first example: byte 1 of 4 rows of 64 u32 values, counting only those
// whose two top bytes are idx[0, 0] and idx[1, 0].
func.func @second_digit(%src: !hist.tile<4x64xui32>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<4x256xui32> {
  %dst = hist.histogram %src, %idx byte 1 : (!hist.tile<4x64xui32>, !hist.tile<2x1xui8>) -> !hist.tile<4x256xui32>
  func.return %dst : !hist.tile<4x256xui32>
}
