// Running sums wrap in the result. Exclusive ones are offsets.
//
// RUN: EXECUTE --target sve2 200,100,1,2 | EXPECT
// CHECK:       200 44 45 47
// CHECK-EMPTY:
// CHECK-NEXT:  0 200 300 301

!bytes = !hist.tile<1x?xui8>
!words = !hist.tile<1x?xui32>
func.func @scan(%src: !bytes) -> (!bytes, !words) {
  %sums = hist.scan %src : (!bytes) -> !bytes
  %offsets = hist.scan %src exclusive : (!bytes) -> !words
  func.return %sums, %offsets : !bytes, !words
}
