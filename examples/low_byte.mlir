// The THISTOGRAM manual's second example: the low byte of 2 rows of 128 u16 values, counting only
// those whose high byte is idx[row, 0].
func.func @low_byte(%src: !hist.tile<2x128xui16>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32> {
  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>
  func.return %dst : !hist.tile<2x256xui32>
}
