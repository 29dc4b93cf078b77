// RUN: tilehist-opt %s -p hist-choose | filecheck %s
// RUN: tilehist-opt %s -p 'hist-choose{ops=column_kth}' | filecheck %s --check-prefix ONLY
// RUN: tilehist-opt %s -p hist-choose,hist-bufferize | filecheck %s --check-prefix BUFFERS
// RUN: tilehist check %s -p hist-choose --target scalar

!memory = !hist.tile<?x?xui16, valid = [?, ?]>
!rows = !hist.tile<?x?xui16>
!column = !hist.tile<?x1xui16>

// The function keeps the scratch that its transpose had.
// CHECK-LABEL:   @counts
// CHECK-NEXT:    hist.column_histogram %memory byte 1 frequencies
// CHECK-NEXT:    func.return
// ONLY:          hist.transpose
// ONLY-NEXT:     hist.histogram
// BUFFERS-LABEL: @counts
// BUFFERS-SAME:  %scratch:
func.func @counts(%memory: !memory) -> !hist.tile<?x256xui32> {
  %x = hist.transpose %memory : (!memory) -> !rows
  %counts = hist.histogram %x byte 1 frequencies : (!rows) -> !hist.tile<?x256xui32>
  func.return %counts : !hist.tile<?x256xui32>
}

// The row of values is written straight into the result, and k is refused in the same words.
// CHECK-LABEL:   @kth
// CHECK:         hist.require %k, {{.*}} but a row has only
// CHECK-NEXT:    hist.column_kth %memory, %k largest
// CHECK-NOT:     hist.transpose
// CHECK:         hist.reshape
// ONLY:          hist.column_kth
// BUFFERS-LABEL: @kth
// BUFFERS:       [[ROW:%.*]] = hist.view %result0 {{.*}} to !hist.tile<1x?xui16>
// BUFFERS-NEXT:  hist.column_kth {{.*}} into [[ROW]]
// BUFFERS-NOT:   hist.reshape
func.func @kth(%memory: !memory, %k: index) -> !column {
  %x = hist.transpose %memory : (!memory) -> !rows
  %values = hist.kth_value %x, %k largest : (!rows, index) -> !column
  func.return %values : !column
}

// A filter has no column form, so the transpose stays, and the reduction reads it too.
// CHECK-LABEL:   @filtered
// CHECK-NOT:     takes_scratch
// CHECK-NEXT:    hist.transpose
// CHECK-NEXT:    hist.histogram
// CHECK-NEXT:    hist.reduce %x by max axis 1
// BUFFERS-LABEL: @filtered
func.func @filtered(%memory: !memory, %high: !hist.tile<1x1xui8>) -> (!hist.tile<?x256xui32>, !column) {
  %x = hist.transpose %memory : (!memory) -> !rows
  %counts = hist.histogram %x byte 0 prefix %high : (!rows, !hist.tile<1x1xui8>) -> !hist.tile<?x256xui32>
  %greatest = hist.reduce %x by max axis 1 : (!rows) -> !column
  func.return %counts, %greatest : !hist.tile<?x256xui32>, !column
}

// CHECK-LABEL: @twice
// CHECK-NEXT:  hist.copy %memory
// CHECK-NEXT:  func.return
func.func @twice(%memory: !memory) -> !rows {
  %x = hist.transpose %memory : (!memory) -> !rows
  %back = hist.transpose %x : (!rows) -> !rows
  func.return %back : !rows
}

// Turning this map would only move the transpose to a tile of wider elements.
// CHECK-LABEL: @widened
// CHECK-NEXT:  hist.transpose
// CHECK-NEXT:  hist.map
func.func @widened(%memory: !memory) -> !hist.tile<?x?xui64> {
  %x = hist.transpose %memory : (!memory) -> !rows
  %wide = hist.map %x : (!rows) -> !hist.tile<?x?xui64> (%bits: i16) {
    %more = arith.extui %bits : i16 to i64
    hist.yield %more : i64
  }
  func.return %wide : !hist.tile<?x?xui64>
}
