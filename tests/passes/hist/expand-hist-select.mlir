// RUN: tilehist-opt %s -p expand-hist-select | filecheck %s

!keys = !hist.tile<2x9xf16>
!indices = !hist.tile<2x9xsi64>
!any = !hist.tile<?x?xui8>

// Radix select goes from the top byte down, each pass filtered by the bins found so far.
// CHECK-LABEL: @kth_value
// CHECK-NEXT: %[[HIGH:.*]] = hist.histogram %src byte 1 : {{.*}} -> !hist.tile<2x256xui32>
// CHECK-NEXT: %[[BIN:.*]], %[[RANK:.*]] = hist.find_bin %[[HIGH]], %k largest :
// CHECK-NEXT: %[[LOW:.*]] = hist.histogram %src byte 0 prefix %[[BIN]] :
// CHECK-NEXT: %[[KEY:.*]], %[[NTH:.*]] = hist.find_bin %[[LOW]], %[[RANK]] prefix %[[BIN]] largest :
// CHECK-NEXT: %[[VALUE:.*]] = hist.pick %src, %[[KEY]], %[[NTH]] rank %k :
// CHECK-NEXT: func.return %[[VALUE]]
func.func @kth_value(%src: !keys, %k: index) -> !hist.tile<2x1xf16> {
  %value = hist.kth_value %src, %k largest : (!keys, index) -> !hist.tile<2x1xf16>
  func.return %value : !hist.tile<2x1xf16>
}

// Radix sort goes from the bottom byte up, and carries the indices along.
// CHECK-LABEL: @argsort
// CHECK-NEXT: %[[LOW:.*]] = hist.histogram %src byte 0 unfiltered :
// CHECK-NEXT: %[[KEYS:.*]], %[[FROM:.*]] = hist.scatter %src, %[[LOW]] byte 0 descending :
// CHECK-NEXT: %[[HIGH:.*]] = hist.histogram %[[KEYS]] byte 1 :
// CHECK-NEXT: , %[[ORDER:.*]] = hist.scatter %[[KEYS]], %[[HIGH]] byte 1 descending carry %[[FROM]] :
// CHECK-NEXT: func.return %[[ORDER]]
func.func @argsort(%src: !keys) -> !indices {
  %order = hist.argsort %src descending : (!keys) -> !indices
  func.return %order : !indices
}

// Sorted top-k sorts only what it collected, and carries no indices that nobody reads.
// A row of unknown length needs 64-bit counts.
// CHECK-LABEL: @topk
// CHECK-NEXT: hist.histogram %src byte 0 lengths %n : {{.*}} -> !hist.tile<?x256xui64>
// CHECK-NEXT: %[[KEY:.*]], %[[TIES:.*]] = hist.find_bin %{{.*}}, %k :
// CHECK-NEXT: %[[KEPT:.*]], %[[FROM:.*]] = hist.collect %src, %[[KEY]], %[[TIES]], %k lengths %n :
// CHECK: %[[COLS:.*]] = hist.dim %src axis 1
// CHECK-NEXT: %[[CAPPED:.*]] = hist.map %{{.*}}, %[[COLS]]
// CHECK: hist.histogram %[[KEPT]] byte 0 lengths %[[CAPPED]] :
// CHECK-NEXT: hist.scatter %[[KEPT]], %{{.*}} byte 0 lengths %[[CAPPED]] :
// CHECK-NEXT: func.return
func.func @topk(%src: !any, %k: index, %n: !any) -> !any {
  %values, %indices = hist.topk %src, %k smallest sorted lengths %n : (!any, index, !any) -> (!any, !hist.tile<?x?xsi64>)
  func.return %values : !any
}
