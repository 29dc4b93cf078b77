"builtin.module"() ({
  "func.func"() <{sym_name = "low_byte", function_type = (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>}> ({
  ^bb0(%src: !hist.tile<2x128xui16>, %idx: !hist.tile<2x1xui8>):
    %dst = "hist.histogram"(%src, %idx) <{byte = 0 : i64, operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!hist.tile<2x128xui16>, !hist.tile<2x1xui8>) -> !hist.tile<2x256xui32>
    "func.return"(%dst) : (!hist.tile<2x256xui32>) -> ()
  }) : () -> ()
}) : () -> ()
