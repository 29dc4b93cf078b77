"builtin.module"() ({
  "func.func"() <{sym_name = "low_byte", function_type = (memref<?xi16>, memref<?xi8>, memref<?xi32>) -> ()}> ({
  ^bb0(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>):
    %counts = "memref.alloca"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<257xi32>
    %c8_i16 = "arith.constant"() <{value = 8 : i16}> : () -> i16
    %c128 = "arith.constant"() <{value = 128 : index}> : () -> index
    %c256 = "arith.constant"() <{value = 256 : index}> : () -> index
    %c0_i32 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c257 = "arith.constant"() <{value = 257 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c256_i16 = "arith.constant"() <{value = 256 : i16}> : () -> i16
    %c1_i32 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
    "scf.for"(%c0, %c2, %c1) ({
    ^bb0(%row: index):
      %0 = "memref.load"(%idx, %row) : (memref<?xi8>, index) -> i8
      %1 = "arith.extui"(%0) : (i8) -> i16
      %prefix = "arith.shli"(%1, %c8_i16) <{overflowFlags = #arith.overflow<none>}> : (i16, i16) -> i16
      %2 = "arith.muli"(%row, %c128) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %3 = "arith.muli"(%row, %c256) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "scf.for"(%c0, %c257, %c1) ({
      ^bb0(%i: index):
        "memref.store"(%c0_i32, %counts, %i) : (i32, memref<257xi32>, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      "scf.for"(%c0, %c128, %c1) ({
      ^bb0(%col: index):
        %4 = "arith.addi"(%2, %col) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %5 = "memref.load"(%src, %4) : (memref<?xi16>, index) -> i16
        %6 = "arith.xori"(%5, %prefix) : (i16, i16) -> i16
        %7 = "arith.minui"(%6, %c256_i16) : (i16, i16) -> i16
        %8 = "arith.extui"(%7) : (i16) -> i64
        %9 = "arith.index_cast"(%8) : (i64) -> index
        %10 = "memref.load"(%counts, %9) : (memref<257xi32>, index) -> i32
        %11 = "arith.addi"(%10, %c1_i32) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "memref.store"(%11, %counts, %9) : (i32, memref<257xi32>, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %12 = "scf.for"(%c0, %c256, %c1, %c0_i32) ({
      ^bb0(%bin: index, %total: i32):
        %13 = "memref.load"(%counts, %bin) : (memref<257xi32>, index) -> i32
        %total_1 = "arith.addi"(%total, %13) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        %14 = "arith.addi"(%3, %bin) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        "memref.store"(%total_1, %result0, %14) : (i32, memref<?xi32>, index) -> ()
        "scf.yield"(%total_1) : (i32) -> ()
      }) : (index, index, index, i32) -> i32
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    "func.return"() : () -> ()
  }) {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} : () -> ()
}) {tilehist.target = "scalar"} : () -> ()
