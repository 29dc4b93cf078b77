// The prefixes are the high nibbles 2, 1 and 2 again. A key belongs to the first that it has, and
// its digit is the top bit of its low nibble. Five keys match, of which four are kept.
//
// RUN: EXECUTE --target scalar 0x1f,0x20,0x35,0x28,0x19,0x2f 0x20,0x13,0x2e | EXPECT
// CHECK:       1 2 0 2 0 0
// CHECK-EMPTY:
// CHECK-NEXT:  31 32 40 25
// CHECK-EMPTY:
// CHECK-NEXT:  5

func.func @prefixes(%src: !hist.tile<1x?xui8>, %prefixes: !hist.tile<1x3xui8>) -> (!hist.tile<1x6xui32>, !hist.tile<1x4xui8>, !hist.tile<1x1xsi64>) {
  %four = arith.constant 4 : index
  %two = arith.constant 2 : index
  %counts = hist.count_digits %src, %prefixes, %four, %two
      : (!hist.tile<1x?xui8>, !hist.tile<1x3xui8>, index, index) -> !hist.tile<1x6xui32>
  %values, %found = hist.sift %src, %prefixes, %four, %four
      : (!hist.tile<1x?xui8>, !hist.tile<1x3xui8>, index, index) -> (!hist.tile<1x4xui8>, !hist.tile<1x1xsi64>)
  func.return %counts, %values, %found : !hist.tile<1x6xui32>, !hist.tile<1x4xui8>, !hist.tile<1x1xsi64>
}
