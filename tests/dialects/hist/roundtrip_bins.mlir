// RUN: ROUNDTRIP

func.func @bins(%x: !hist.tile<2x3xf32>, %e: !hist.tile<1x?xf32>, %s: !hist.tile<2x4xf64>, %n: index) {
  // CHECK: %a = hist.search %e, %x right : (!hist.tile<1x?xf32>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xui8>
  %a = hist.search %e, %x right : (!hist.tile<1x?xf32>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xui8>
  // CHECK: %b = hist.bincount %a weights %x onto %s : (!hist.tile<2x3xui8>, !hist.tile<2x3xf32>, !hist.tile<2x4xf64>) -> !hist.tile<2x4xf64>
  %b = hist.bincount %a onto %s weights %x : (!hist.tile<2x3xui8>, !hist.tile<2x4xf64>, !hist.tile<2x3xf32>) -> !hist.tile<2x4xf64>
  // CHECK: %c = hist.count_ranges %x, %e, %a, %a bins %n : (!hist.tile<2x3xf32>, !hist.tile<1x?xf32>, !hist.tile<2x3xui8>, !hist.tile<2x3xui8>, index) -> !hist.tile<2x?xsi64>
  %c = hist.count_ranges %x, %e, %a, %a bins %n : (!hist.tile<2x3xf32>, !hist.tile<1x?xf32>, !hist.tile<2x3xui8>, !hist.tile<2x3xui8>, index) -> !hist.tile<2x?xsi64>
  func.return
}

// Generic IR that was stored when the op had fewer clauses.
func.func @stored(%a: !hist.tile<2x3xui8>, %n: index) {
  // CHECK: %b = hist.bincount %a bins %n :
  %b = "hist.bincount"(%a, %n) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!hist.tile<2x3xui8>, index) -> !hist.tile<2x?xui8>
  func.return
}

func.func @stored_on_views(%in: memref<?xi8>, %out: memref<?xi8>) {
  %a = hist.view %in : memref<?xi8> to !hist.tile<2x3xui8>
  %b = hist.view %out : memref<?xi8> to !hist.tile<2x3xui8>
  // CHECK: hist.bincount %a into %b :
  "hist.bincount"(%a, %b) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>}> : (!hist.tile<2x3xui8>, !hist.tile<2x3xui8>) -> ()
  // CHECK: hist.bincount %a onto %b into %b :
  hist.bincount %a onto %b into %b : (!hist.tile<2x3xui8>, !hist.tile<2x3xui8>) -> !hist.tile<2x3xui8>
  func.return
}
