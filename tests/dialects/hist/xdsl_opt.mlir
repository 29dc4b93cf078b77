// Stock xdsl-opt finds the dialects, passes and outputs through the plug-in entry point.
// RUN: xdsl-opt %s -p expand-hist-select,convert-hist-to-scf,canonicalize | filecheck %s
// RUN: xdsl-opt %s -t 'tilehist{target=scalar}' | filecheck %s --check-prefix=LLVM

// CHECK: func.func @median(%src: memref<?xi8>, %result0: memref<?xi8>, %scratch: memref<?xi8>)
// LLVM: define void @median(ptr
func.func @median(%src: !hist.tile<1x9xui8>) -> !hist.tile<1x1xui8> {
  %k = arith.constant 5 : index
  %median = hist.kth_value %src, %k : (!hist.tile<1x9xui8>, index) -> !hist.tile<1x1xui8>
  func.return %median : !hist.tile<1x1xui8>
}

// CHECK: vec.step : vector<4xi8>
func.func @lanes() -> vector<4xi8> {
  %lanes = vec.step : vector<4xi8>
  func.return %lanes : vector<4xi8>
}
