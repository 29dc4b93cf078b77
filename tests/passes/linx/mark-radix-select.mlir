// RUN: tilehist-opt %s -p mark-radix-select | filecheck %s
// RUN: tilehist check %s --target linx --function whole
// RUN: tilehist check %s --target linx --function may_wrap
// RUN: tilehist check %s --target linx --function another_source

!keys = !hist.tile<2x600xui8>
!column = !hist.tile<2x1xui64>
!answer = !hist.tile<2x1xui8>

// CHECK-LABEL: @whole
// CHECK: hist.find_bin {{.*}} {linx.ascending}
// CHECK: hist.pick {{.*}} {linx.present_up_to = 65535 : i64}
func.func @whole(%keys: !keys, %k: index) -> !answer {
  %counts = hist.histogram %keys byte 0 : (!keys) -> !hist.tile<2x256xui16>
  %key, %nth = hist.find_bin %counts, %k : (!hist.tile<2x256xui16>, index) -> (!column, !column)
  %answer = hist.pick %keys, %key, %nth rank %k : (!keys, !column, !column, index) -> !answer
  func.return %answer : !answer
}

// These rows are longer than the counts can hold, so both steps scan.
// CHECK-LABEL: @may_wrap
// CHECK: hist.find_bin %counts, %k :
// CHECK: hist.pick {{.*}} {linx.present_up_to = 255 : i64}
func.func @may_wrap(%keys: !keys, %k: index) -> !answer {
  %counts = hist.histogram %keys byte 0 : (!keys) -> !hist.tile<2x256xui8>
  %key, %nth = hist.find_bin %counts, %k : (!hist.tile<2x256xui8>, index) -> (!column, !column)
  %answer = hist.pick %keys, %key, %nth rank %k : (!keys, !column, !column, index) -> !answer
  func.return %answer : !answer
}

// CHECK-LABEL: @another_source
// CHECK: hist.pick %other, %key, %nth rank %k :
func.func @another_source(%keys: !keys, %other: !keys, %k: index) -> !answer {
  %counts = hist.histogram %keys byte 0 : (!keys) -> !hist.tile<2x256xui16>
  %key, %nth = hist.find_bin %counts, %k : (!hist.tile<2x256xui16>, index) -> (!column, !column)
  %answer = hist.pick %other, %key, %nth rank %k : (!keys, !column, !column, index) -> !answer
  func.return %answer : !answer
}
