// The top byte of any number of u32 values. A raw binary file is read as one row.
func.func @top_byte(%src: !hist.tile<?x?xui32>) -> !hist.tile<?x256xui64> {
  %dst = hist.histogram %src byte 3 : (!hist.tile<?x?xui32>) -> !hist.tile<?x256xui64>
  func.return %dst : !hist.tile<?x256xui64>
}
