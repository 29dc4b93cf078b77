// RUN: tilehist-opt %s -p hist-expand | filecheck %s --check-prefixes IR,ALL
// RUN: tilehist-opt %s -p 'hist-expand{ops=add,copy}' | filecheck %s --check-prefixes IR,SOME
// RUN: EXECUTE -p hist-expand --target scalar 200,1,100 | EXPECT
// CHECK: 1 0 2

!row = !hist.tile<1x3xui8>
func.func @composites(%a: !row) -> !hist.tile<1x3xsi64> {
  // IR:      hist.map %a :
  // IR-NEXT:   hist.yield
  %same = hist.copy %a : (!row) -> !row
  // IR:      hist.map %a, %{{.*}} :
  // IR-NEXT:   arith.addi
  %twice = hist.add %a, %same : (!row, !row) -> !row
  // ALL:     hist.scatter
  // SOME:    hist.argsort
  %order = hist.argsort %twice : (!row) -> !hist.tile<1x3xsi64>
  func.return %order : !hist.tile<1x3xsi64>
}
