// Plain counts, and the last bin.
//
// RUN: EXECUTE --target sve2 3,0,3,255,1,3 | EXPECT
// CHECK: 1 1 0 3{{( 0)+}} 1

func.func @histogram_frequencies(%src: !hist.tile<?x?xui8>) -> !hist.tile<?x256xui32> {
  %counts = hist.histogram %src byte 0 frequencies
      : (!hist.tile<?x?xui8>) -> !hist.tile<?x256xui32>
  func.return %counts : !hist.tile<?x256xui32>
}
