// k counts from 1, and equal elements each take a rank.
//
// RUN: EXECUTE --target host 50,-7,20,20,-9 3 | EXPECT --check-prefix THIRD
// THIRD: 20
//
// RUN: EXECUTE --target scalar 50,-7,20,20,-9 5 | EXPECT --check-prefix LAST
// LAST: 50

func.func @kth_value(%src: !hist.tile<?x?xsi16>, %k: index) -> !hist.tile<?x1xsi16> {
  %kth = hist.kth_value %src, %k
      : (!hist.tile<?x?xsi16>, index) -> !hist.tile<?x1xsi16>
  func.return %kth : !hist.tile<?x1xsi16>
}
