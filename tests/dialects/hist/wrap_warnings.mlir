// RUN: tilehist-opt %s -o %t 2>&1 | filecheck %s

!fits = !hist.tile<1x300xui8, valid = [1, 255]>
!long = !hist.tile<1x256xui8>
!counts = !hist.tile<1x256xui8>

func.func @wraps(%fits: !fits, %long: !long, %unknown: !hist.tile<1x?xui8>, %n: !hist.tile<1x1xui8>) {
  // CHECK: wrap_warnings.mlir:11:3: warning: a count can reach 256, which wraps in ui8
  // CHECK-NEXT: %over = hist.histogram
  // CHECK-NEXT: ^
  %over = hist.histogram %long byte 0 : (!long) -> !counts

  // These four are quiet.
  %full = hist.histogram %fits byte 0 : (!fits) -> !counts
  %cannot_tell = hist.histogram %unknown byte 0 : (!hist.tile<1x?xui8>) -> !counts
  %capped = hist.histogram %long byte 0 lengths %n : (!long, !hist.tile<1x1xui8>) -> !counts
  %again = hist.copy %full : (!counts) -> !counts

  // CHECK-NEXT: wrap_warnings.mlir:20:3: warning: a count can reach 510, which wraps in ui8
  %twice = hist.add %full, %again : (!counts, !counts) -> !counts
  func.return
}

func.func @down_columns(%pixels: !hist.tile<300x1xui8>) {
  // CHECK: warning: a count can reach 300, which wraps in ui8
  %counts = hist.column_histogram %pixels byte 0 : (!hist.tile<300x1xui8>) -> !counts
  func.return
}
