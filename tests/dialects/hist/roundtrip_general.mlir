// RUN: ROUNDTRIP

func.func @values(%a: !hist.tile<2x3xsi16>, %n: index) {
  // CHECK: %m = hist.map %a, %n fused : (!hist.tile<2x3xsi16>, index) -> !hist.tile<2x3xsi16> (%x: i16, %y: i64) {
  %m = hist.map %a, %n fused : (!hist.tile<2x3xsi16>, index) -> !hist.tile<2x3xsi16> (%x: i16, %y: i64) {
    hist.yield %x : i16
  }
  // CHECK: %r = hist.reduce %a by min axis 0 : (!hist.tile<2x3xsi16>) -> !hist.tile<1x3xsi16>
  %r = hist.reduce %a by min axis 0 : (!hist.tile<2x3xsi16>) -> !hist.tile<1x3xsi16>
  // CHECK: %s = hist.scan %a exclusive : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi64>
  %s = hist.scan %a exclusive : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi64>
  // CHECK: %p = hist.slice %a row %n cols %n : (!hist.tile<2x3xsi16>, index, index) -> !hist.tile<?x?xsi16>
  %p = hist.slice %a row %n cols %n : (!hist.tile<2x3xsi16>, index, index) -> !hist.tile<?x?xsi16>
  // CHECK: %j = hist.concat %a, %m axis 1 : (!hist.tile<2x3xsi16>, !hist.tile<2x3xsi16>) -> !hist.tile<2x6xsi16>
  %j = hist.concat %a, %m axis 1 : (!hist.tile<2x3xsi16>, !hist.tile<2x3xsi16>) -> !hist.tile<2x6xsi16>
  // CHECK: %g = hist.gather %a, %a : (!hist.tile<2x3xsi16>, !hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16>
  %g = hist.gather %a, %a : (!hist.tile<2x3xsi16>, !hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16>
  // CHECK: %c = hist.constant dense<[[1, -2]]> : tensor<1x2xsi8> : () -> !hist.tile<1x2xsi8>
  %c = hist.constant dense<[[1, -2]]> : tensor<1x2xsi8> : () -> !hist.tile<1x2xsi8>
  // CHECK: %b = hist.bincount %a bins %n : (!hist.tile<2x3xsi16>, index) -> !hist.tile<2x?xui32>
  %b = hist.bincount %a bins %n : (!hist.tile<2x3xsi16>, index) -> !hist.tile<2x?xui32>
  // CHECK: %d = hist.dim %a axis 1 stored : !hist.tile<2x3xsi16>
  %d = hist.dim %a axis 1 stored : !hist.tile<2x3xsi16>
  // CHECK: hist.require %n, %d, "n is {small}"
  hist.require %n, %d, "n is {small}"
  func.return
}

func.func @views(%keys: memref<?xi16>, %out: memref<4xi16>, %at: memref<4xi32>, %n: index) {
  // CHECK: %a = hist.view %keys[%n] : memref<?xi16> to !hist.tile<2x3xsi16>
  %a = hist.view %keys[%n] : memref<?xi16> to !hist.tile<2x3xsi16>
  // CHECK: %v = hist.view %keys sizes(%n, %n) : memref<?xi16> to !hist.tile<?x8xsi16, valid = [1, ?]>
  %v = hist.view %keys sizes(%n, %n) : memref<?xi16> to !hist.tile<?x8xsi16, valid = [1, ?]>
  // CHECK: %o = hist.view %out : memref<4xi16> to !hist.tile<2x2xsi16>
  %o = hist.view %out : memref<4xi16> to !hist.tile<2x2xsi16>
  // CHECK: %i = hist.view %at : memref<4xi32> to !hist.tile<2x2xsi32>
  %i = hist.view %at : memref<4xi32> to !hist.tile<2x2xsi32>
  // CHECK: hist.topk %a, %n sorted unread 0 into %o, %i : (!hist.tile<2x3xsi16>, index) -> (!hist.tile<2x2xsi16>, !hist.tile<2x2xsi32>)
  hist.topk %a, %n sorted unread 0 into %o, %i : (!hist.tile<2x3xsi16>, index) -> (!hist.tile<2x2xsi16>, !hist.tile<2x2xsi32>)
  func.return
}
