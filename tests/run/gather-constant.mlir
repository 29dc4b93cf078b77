// One row of a table serves all rows. An index that is negative or too large gives 0.
//
// RUN: EXECUTE --target host '2,0,-1;3,1,1' | EXPECT
// CHECK:       0.25 1.5 0.0
// CHECK-NEXT:  0.0 -2.0 -2.0

!table = !hist.tile<1x3xf32>
!indices = !hist.tile<?x?xsi16>
func.func @look_up(%indices: !indices) -> !hist.tile<?x?xf32> {
  %table = hist.constant dense<[[1.5, -2.0, 0.25]]> : tensor<1x3xf32> : () -> !table
  %found = hist.gather %table, %indices : (!table, !indices) -> !hist.tile<?x?xf32>
  func.return %found : !hist.tile<?x?xf32>
}
