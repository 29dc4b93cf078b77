// Equal keys keep their order in this direction too.
//
// RUN: EXECUTE --target host 2,7,2,-3,7 | EXPECT
// CHECK: 1 4 0 2 3

func.func @argsort_descending(%src: !hist.tile<1x5xsi8>) -> !hist.tile<1x5xsi64> {
  %order = hist.argsort %src descending
      : (!hist.tile<1x5xsi8>) -> !hist.tile<1x5xsi64>
  func.return %order : !hist.tile<1x5xsi64>
}
