// Sums wrap in the element's type.
//
// RUN: EXECUTE --target scalar 1,200,255 2,100,1 | EXPECT
// CHECK: 3 44 0

func.func @add(%a: !hist.tile<1x3xui8>, %b: !hist.tile<1x3xui8>) -> !hist.tile<1x3xui8> {
  %sum = hist.add %a, %b
      : (!hist.tile<1x3xui8>, !hist.tile<1x3xui8>) -> !hist.tile<1x3xui8>
  func.return %sum : !hist.tile<1x3xui8>
}
