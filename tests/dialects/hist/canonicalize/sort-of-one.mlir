// RUN: tilehist-opt %s -p canonicalize | filecheck %s
// RUN: tilehist check %s -p canonicalize --target scalar

!keys = !hist.tile<2x9xui8>
!indices = !hist.tile<?x?xsi64>

// CHECK: hist.topk %src, %one :
// CHECK-NEXT: hist.topk %src, %two sorted :
func.func @best(%src: !keys) -> (!indices, !indices) {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %a, %first = hist.topk %src, %one sorted : (!keys, index) -> (!hist.tile<?x?xui8>, !indices)
  %b, %both = hist.topk %src, %two sorted : (!keys, index) -> (!hist.tile<?x?xui8>, !indices)
  func.return %first, %both : !indices, !indices
}
