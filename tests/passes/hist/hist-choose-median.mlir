// The sum of the middle two of each column, with 255 standing for a missing value. Every op turns,
// so nothing is transposed.
//
// RUN: tilehist-opt %s -p hist-choose | filecheck %s --check-prefix IR
// IR-NOT: hist.transpose
// IR: hist.map %frames
// IR: hist.reduce {{.*}} by add axis 0
// IR: hist.map {{.*}} -> !hist.tile<2x?xui32>
// IR: hist.column_kth_values %frames
// IR: hist.slice {{.*}} row %one
// IR: hist.map {{.*}} -> !hist.tile<1x?xui8>
// IR-NOT: hist.transpose
//
// RUN: EXECUTE -p hist-choose --target scalar '9,255,255;1,7,255;4,2,255;6,3,255' | EXPECT
// CHECK:      10
// CHECK-NEXT: 6
// CHECK-NEXT: 255

!bytes = !hist.tile<?x?xui8>
!column = !hist.tile<?x1xui8>

func.func @middles(%frames: !bytes) -> !column {
  %one = arith.constant 1 : index
  %x = hist.transpose %frames : (!bytes) -> !bytes
  %present = hist.map %x : (!bytes) -> !bytes (%value: i8) {
    %missing = arith.constant 255 : i8
    %differs = arith.cmpi ne, %value, %missing : i8
    %flag = arith.extui %differs : i1 to i8
    hist.yield %flag : i8
  }
  %counts = hist.reduce %present by add axis 1 : (!bytes) -> !hist.tile<?x1xui32>
  %sides = hist.constant dense<[[1, 2]]> : tensor<1x2xui32> : () -> !hist.tile<1x2xui32>
  %ranks = hist.map %counts, %sides
      : (!hist.tile<?x1xui32>, !hist.tile<1x2xui32>) -> !hist.tile<?x2xui32> (%count: i32, %side: i32) {
    %two = arith.constant 2 : i32
    %sum = arith.addi %count, %side : i32
    %rank = arith.divui %sum, %two : i32
    hist.yield %rank : i32
  }
  %values, %indices = hist.kth_values %x, %ranks
      : (!bytes, !hist.tile<?x2xui32>) -> (!hist.tile<?x2xui8>, !hist.tile<?x2xsi64>)
  %low = hist.slice %values : (!hist.tile<?x2xui8>) -> !column
  %high = hist.slice %values col %one : (!hist.tile<?x2xui8>, index) -> !column
  %sums = hist.map %low, %high : (!column, !column) -> !column (%lower: i8, %higher: i8) {
    %sum = arith.addi %lower, %higher : i8
    hist.yield %sum : i8
  }
  func.return %sums : !column
}
