// With lengths, k may exceed the columns, and so may a length. The padding is not sorted in.
//
// RUN: EXECUTE --target scalar -3,-1,-2 5 9 | EXPECT
// CHECK:       -1 -2 -3 0 0
// CHECK-EMPTY:
// CHECK-NEXT:  1 2 0 -1 -1

!row = !hist.tile<1x?xsi8>
!indices = !hist.tile<1x?xsi32>
!length = !hist.tile<1x1xsi32>
func.func @top(%src: !row, %k: index, %length: !length) -> (!row, !indices) {
  %values, %indices = hist.topk %src, %k sorted lengths %length
      : (!row, index, !length) -> (!row, !indices)
  func.return %values, %indices : !row, !indices
}
