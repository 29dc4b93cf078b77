// Rotates each row left by n, with sizes that come at run time.
//
// RUN: EXECUTE --target scalar '1,2,3,4;5,6,7,8' 1 | EXPECT
// CHECK:       2 3 4 1
// CHECK-NEXT:  6 7 8 5

!any = !hist.tile<?x?xui16>
func.func @rotate(%src: !any, %n: index) -> !any {
  %head = hist.slice %src cols %n : (!any, index) -> !any
  %tail = hist.slice %src col %n : (!any, index) -> !any
  %rotated = hist.concat %tail, %head axis 1 : (!any, !any) -> !any
  func.return %rotated : !any
}
