// RUN: tilehist-opt %s -p canonicalize | filecheck %s
// RUN: tilehist check %s -p canonicalize --target scalar

!keys = !hist.tile<2x9xui16>
!counts = !hist.tile<3x256xui32>

// CHECK-LABEL: @copies
// CHECK-NEXT: hist.add %src, %src
func.func @copies(%src: !keys) -> !keys {
  %copied = hist.copy %src : (!keys) -> !keys
  %whole = hist.slice %copied : (!keys) -> !keys
  %joined = hist.concat %whole axis 0 : (!keys) -> !keys
  %same = hist.map %joined : (!keys) -> !keys (%x: i16) {
    hist.yield %x : i16
  }
  %twice = hist.add %same, %src : (!keys, !keys) -> !keys
  func.return %twice : !keys
}

// This copy is what makes the third row zeros, where the histogram leaves it unspecified.
// CHECK-LABEL: @specifies_the_padding
// CHECK: hist.copy
func.func @specifies_the_padding(%src: !keys) -> !counts {
  %counts = hist.histogram %src byte 1 : (!keys) -> !counts
  %copied = hist.copy %counts : (!counts) -> !counts
  func.return %copied : !counts
}
