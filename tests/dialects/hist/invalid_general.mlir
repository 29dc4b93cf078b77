// RUN: DIAGNOSE | filecheck %s

func.func @a_body_takes_bits(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: the body must take (i16)
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i32) {
    hist.yield %x : i32
  }
  func.return
}

// -----

func.func @a_body_gives_bits(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: the body must end in a hist.yield of i16
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = arith.trunci %x : i16 to i8
    hist.yield %y : i8
  }
  func.return
}

// -----

func.func @a_body_holds_arithmetic(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: the body cannot hold math.ctpop
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = math.ctpop %x : i16
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @a_body_has_no_indices(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: arith.constant in the body must give i1, i8, i16, i32, i64, f16, bf16, f32 or f64
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = arith.constant 1 : index
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @halves_do_not_add(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: arith.addf in the body takes f32 or f64; extend it first
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = arith.bitcast %x : i16 to f16
    %z = arith.addf %y, %y : f16
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @floats_are_exact(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: arith.mulf in the body takes no fastmath flags
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = arith.sitofp %x : i16 to f32
    %z = arith.mulf %y, %y fastmath<contract> : f32
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @floats_become_long_integers(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: arith.fptosi in the body takes f32 or f64 to i32 or i64
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = arith.sitofp %x : i16 to f32
    %z = arith.fptosi %y : f32 to i16
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @a_body_is_closed(%a: !hist.tile<2x3xsi16>, %n: index) {
  // CHECK: :3: error: hist.map: Operation using value defined out of its IsolatedFromAbove parent
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = arith.cmpi eq, %n, %n : index
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @flags_do_not_add(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.map: arith.addi in the body cannot take i1; extend it first
  %m = hist.map %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16> (%x: i16) {
    %y = arith.cmpi eq, %x, %x : i16
    %z = arith.addi %y, %y : i1
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @operands_broadcast(%a: !hist.tile<2x3xsi16>, %b: !hist.tile<2x2xsi16>) {
  // CHECK: :3: error: hist.map: the operands all need 3 valid columns, found 2
  %m = hist.map %a, %b : (!hist.tile<2x3xsi16>, !hist.tile<2x2xsi16>) -> !hist.tile<2x3xsi16> (%x: i16, %y: i16) {
    hist.yield %x : i16
  }
  func.return
}

// -----

func.func @sums_are_of_integers(%f: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.reduce: the source must have integer elements, found f32
  %r = hist.reduce %f by add axis 1 : (!hist.tile<2x3xf32>) -> !hist.tile<2x1xf32>
  func.return
}

// -----

func.func @a_maximum_keeps_its_type(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.reduce: the result must have si16 elements, found si32
  %r = hist.reduce %a by max axis 1 : (!hist.tile<2x3xsi16>) -> !hist.tile<2x1xsi32>
  func.return
}

// -----

func.func @there_are_two_axes(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.reduce: a tile has axes 0 and 1, found axis 2
  %r = hist.reduce %a by add axis 2 : (!hist.tile<2x3xsi16>) -> !hist.tile<2x3xsi16>
  func.return
}

// -----

func.func @a_scan_keeps_the_shape(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.scan: the result needs 3 valid columns, found 4
  %r = hist.scan %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x4xsi16>
  func.return
}

// -----

func.func @a_slice_lies_within(%a: !hist.tile<2x3xsi16>) {
  %two = arith.constant 2 : index
  // CHECK: :3: error: hist.slice: the slice needs 4 valid columns, found 3
  %r = hist.slice %a col %two : (!hist.tile<2x3xsi16>, index) -> !hist.tile<2x2xsi16>
  func.return
}

// -----

func.func @a_slice_starts_within(%a: !hist.tile<2x3xsi16>) {
  %back = arith.constant -1 : index
  // CHECK: :3: error: hist.slice: a slice's start must not be negative, found -1
  %r = hist.slice %a row %back : (!hist.tile<2x3xsi16>, index) -> !hist.tile<1x3xsi16>
  func.return
}

// -----

func.func @joined_tiles_are_as_broad(%a: !hist.tile<2x3xsi16>, %b: !hist.tile<1x3xsi16>) {
  // CHECK: :3: error: hist.concat: the operands all need 2 valid rows, found 1
  %r = hist.concat %a, %b axis 1 : (!hist.tile<2x3xsi16>, !hist.tile<1x3xsi16>) -> !hist.tile<2x6xsi16>
  func.return
}

// -----

func.func @indices_are_integers(%a: !hist.tile<2x3xsi16>, %f: !hist.tile<2x3xf32>) {
  // CHECK: :3: error: hist.gather: the indices must have integer elements, found f32
  %r = hist.gather %a, %f : (!hist.tile<2x3xsi16>, !hist.tile<2x3xf32>) -> !hist.tile<2x3xsi16>
  func.return
}

// -----

func.func @a_constant_has_its_type(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.constant: the value must be a matrix of si16, found tensor<2x3xui16>
  %r = hist.constant dense<1> : tensor<2x3xui16> : () -> !hist.tile<2x3xsi16>
  func.return
}

// -----

func.func @bins_are_known(%a: !hist.tile<2x3xsi16>) {
  // CHECK: :3: error: hist.bincount: a result with `?` columns needs `bins %n`
  %r = hist.bincount %a : (!hist.tile<2x3xsi16>) -> !hist.tile<2x?xui8>
  func.return
}

// -----

func.func @si32_has_its_reach(%a: !hist.tile<1x2147483649xui8>) {
  // CHECK: :3: error: hist.argsort: si32 indices reach 2147483648 columns, but a row has 2147483649
  %r = hist.argsort %a : (!hist.tile<1x2147483649xui8>) -> !hist.tile<1x?xsi32>
  func.return
}

// -----

func.func @sizes_are_not_negative(%a: !hist.tile<2x3xsi16>) {
  %rows = hist.dim %a axis 0 : !hist.tile<2x3xsi16>
  %cols = hist.dim %a axis 1 : !hist.tile<2x3xsi16>
  // CHECK: :3: error: arith.subi: a size must not be negative, found 2 - 3
  %gap = arith.subi %rows, %cols : index
  func.return
}

// -----

func.func @sizes_are_not_divided_by_zero(%a: !hist.tile<2x3xsi16>, %n: index) {
  %zero = arith.constant 0 : index
  // CHECK: :3: error: arith.divui: a size cannot be divided by 0
  %r = arith.divui %n, %zero : index
  func.return
}
