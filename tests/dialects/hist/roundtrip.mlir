// RUN: ROUNDTRIP

// CHECK-LABEL: @thistogram
func.func @thistogram(%src: !hist.tile<8x128xui16, valid = [2, 100]>, %idx: !hist.tile<2x1xui8>) -> !hist.tile<4x256xui16> {
  // CHECK-NEXT: %top = hist.histogram %src byte 1 : (!hist.tile<8x128xui16, valid = [2, 100]>) -> !hist.tile<2x256xui8>
  %top = hist.histogram %src byte 1 : (!hist.tile<8x128xui16, valid = [2, 100]>) -> !hist.tile<2x256xui8>
  // CHECK-NEXT: %low = hist.histogram %src, %idx byte 0 pad max : (!hist.tile<8x128xui16, valid = [2, 100]>, !hist.tile<2x1xui8>) -> !hist.tile<4x256xui16>
  %low = hist.histogram %src, %idx byte 0 pad max : (!hist.tile<8x128xui16, valid = [2, 100]>, !hist.tile<2x1xui8>) -> !hist.tile<4x256xui16>
  func.return %low : !hist.tile<4x256xui16>
}

// A valid region that is the whole tile is not printed, unless `?` columns make it a pitch.
// CHECK-LABEL: @types
// CHECK-SAME: (%a: !hist.tile<0x7xbf16>, %b: !hist.tile<?x4xsi8>, %c: !hist.tile<?x?xf64, valid = [?, ?]>, %d: !hist.tile<4x9xf16, valid = [?, 0]>)
func.func @types(%a: !hist.tile<0x7xbf16, valid = [0, 7]>, %b: !hist.tile<?x4xsi8, valid = [?, 4]>, %c: !hist.tile<?x?xf64, valid = [?, ?]>, %d: !hist.tile<4x9xf16, valid = [?, 0]>) {
  func.return
}

!keys = !hist.tile<?x?xf32>
!indices = !hist.tile<?x?xsi64>
!counts = !hist.tile<?x256xui32>
!column = !hist.tile<?x1xui64>

// CHECK-LABEL: @extensions
func.func @extensions(%src: !keys, %p: !hist.tile<1x1xui16>, %n: !column) -> !counts {
  // Clauses are read in any order and printed in one, and the types follow their operands.
  // CHECK-NEXT: %a = hist.histogram %src byte 1 prefix %p lengths %n frequencies : (!hist.tile<?x?xf32>, !hist.tile<1x1xui16>, !hist.tile<?x1xui64>) ->
  %a = hist.histogram %src frequencies lengths %n prefix %p byte 1 : (!keys, !column, !hist.tile<1x1xui16>) -> !counts
  // CHECK-NEXT: %b = hist.histogram %src byte 0 pad null unfiltered lengths %n {note = "kept"} :
  %b = hist.histogram %src byte 0 pad null unfiltered lengths %n {note = "kept"} : (!keys, !column) -> !counts
  // CHECK-NEXT: %sum = hist.add %a, %b :
  %sum = hist.add %a, %b : (!counts, !counts) -> !counts
  // CHECK-NEXT: %copy = hist.copy %sum :
  %copy = hist.copy %sum : (!counts) -> !counts
  func.return %copy : !counts
}

// CHECK-LABEL: @algorithms
func.func @algorithms(%src: !keys, %k: index, %n: !column) -> (!keys, !keys, !indices) {
  // CHECK-NEXT: %kth = hist.kth_value %src, %k largest lengths %n : (!hist.tile<?x?xf32>, index, !hist.tile<?x1xui64>) -> !hist.tile<?x?xf32>
  %kth = hist.kth_value %src, %k largest lengths %n : (!keys, index, !column) -> !keys
  // CHECK-NEXT: %values, %indices = hist.topk %src, %k smallest sorted : (!hist.tile<?x?xf32>, index) -> (!hist.tile<?x?xf32>, !hist.tile<?x?xsi64>)
  %values, %indices = hist.topk %src, %k smallest sorted : (!keys, index) -> (!keys, !indices)
  // CHECK-NEXT: %order = hist.argsort %src descending lengths %n :
  %order = hist.argsort %src descending lengths %n : (!keys, !column) -> !indices
  func.return %kth, %values, %order : !keys, !keys, !indices
}

// CHECK-LABEL: @steps
func.func @steps(%src: !keys, %counts: !counts, %k: index, %n: !column) -> (!keys, !keys, !indices) {
  // CHECK-NEXT: %bin, %rank = hist.find_bin %counts, %k : (!hist.tile<?x256xui32>, index) ->
  %bin, %rank = hist.find_bin %counts, %k : (!counts, index) -> (!column, !column)
  // CHECK-NEXT: %key, %nth = hist.find_bin %counts, %rank prefix %bin largest :
  %key, %nth = hist.find_bin %counts, %rank prefix %bin largest : (!counts, !column, !column) -> (!column, !column)
  // CHECK-NEXT: %picked = hist.pick %src, %key, %nth rank %k lengths %n :
  %picked = hist.pick %src, %key, %nth rank %k lengths %n : (!keys, !column, !column, index, !column) -> !keys
  // CHECK-NEXT: %values, %indices = hist.collect %src, %key, %nth, %k largest :
  %values, %indices = hist.collect %src, %key, %nth, %k largest : (!keys, !column, !column, index) -> (!keys, !indices)
  // CHECK-NEXT: %moved, %carried = hist.scatter %values, %counts byte 2 descending carry %indices lengths %n :
  %moved, %carried = hist.scatter %values, %counts byte 2 descending carry %indices lengths %n : (!keys, !counts, !indices, !column) -> (!keys, !indices)
  func.return %picked, %moved, %carried : !keys, !keys, !indices
}
