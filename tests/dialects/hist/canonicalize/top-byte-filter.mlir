// RUN: tilehist-opt %s -p canonicalize | filecheck %s
// RUN: tilehist check %s -p canonicalize --target scalar

!keys = !hist.tile<2x9xui16>
!column = !hist.tile<2x1xui8>
!counts = !hist.tile<2x256xui32>

// CHECK: %a = hist.histogram %src byte 1 :
// CHECK-NEXT: %b = hist.histogram %src byte 1 :
// CHECK-NEXT: %c = hist.histogram %src byte 0 prefix %high :
func.func @filters(%src: !keys, %high: !column) -> (!counts, !counts, !counts) {
  %a = hist.histogram %src, %high byte 1 : (!keys, !column) -> !counts
  %b = hist.histogram %src byte 1 prefix %high : (!keys, !column) -> !counts
  %c = hist.histogram %src byte 0 prefix %high : (!keys, !column) -> !counts
  func.return %a, %b, %c : !counts, !counts, !counts
}
