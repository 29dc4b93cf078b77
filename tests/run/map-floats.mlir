// A stretch to 0..255, as `np.clip((x - 1) * 63.75, 0, 255).round().astype(np.uint8)` makes it.
// A NaN passes through the clip, and becomes the smallest i32, whose low byte is 0.
//
// RUN: EXECUTE '0.5,1.5,3,4.75,inf,nan' | EXPECT
// CHECK: 0 32 128 239 255 0

func.func @stretch(%src: !hist.tile<1x?xf16>) -> !hist.tile<1x?xui8> {
  %dst = hist.map %src : (!hist.tile<1x?xf16>) -> !hist.tile<1x?xui8> (%bits: i16) {
    %half = arith.bitcast %bits : i16 to f16
    %x = arith.extf %half : f16 to f32
    %zero = arith.constant 0.0 : f32
    %one = arith.constant 1.0 : f32
    %gain = arith.constant 63.75 : f32
    %top = arith.constant 255.0 : f32
    %above = arith.subf %x, %one : f32
    %scaled = arith.mulf %above, %gain : f32
    %positive = arith.maximumf %scaled, %zero : f32
    %clipped = arith.minimumf %positive, %top : f32
    %whole = math.roundeven %clipped : f32
    %number = arith.fptosi %whole : f32 to i32
    %byte = arith.trunci %number : i32 to i8
    hist.yield %byte : i8
  }
  func.return %dst : !hist.tile<1x?xui8>
}
