// Stock folding would give this machine's NaN for inf - inf, and cse must tell apart constants that
// differ only in a NaN's payload or a zero's sign. Text keeps the bits of a signalling NaN.
//
// RUN: tilehist-opt %s -p canonicalize,cse --print-op-generic | tilehist-opt | filecheck %s --check-prefix IR
// RUN: EXECUTE -p canonicalize,cse --target scalar 0,1,2,3,4 | EXPECT
// CHECK: 2143289344 2141192193 2141192194 2147483648 0

// IR:      arith.constant 0x7fa00001 : f32
// IR-NEXT: arith.constant 0x7fa00002 : f32
// IR:      arith.subf

!row = !hist.tile<1x5xui32>
func.func @constants(%src: !row) -> !row {
  %dst = hist.map %src : (!row) -> !row (%x: i32) {
    %infinity = arith.constant 0x7F800000 : f32
    %first = arith.constant 0x7FA00001 : f32
    %second = arith.constant 0x7FA00002 : f32
    %minus = arith.constant -0.0 : f32
    %plus = arith.constant 0.0 : f32
    %true = arith.constant true
    %chosen = arith.select %true, %infinity, %plus : f32
    %nan = arith.subf %chosen, %infinity : f32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %c3 = arith.constant 3 : i32
    %is0 = arith.cmpi ult, %x, %c1 : i32
    %is1 = arith.cmpi eq, %x, %c1 : i32
    %is2 = arith.cmpi eq, %x, %c2 : i32
    %is3 = arith.cmpi eq, %x, %c3 : i32
    %r3 = arith.select %is3, %minus, %plus : f32
    %r2 = arith.select %is2, %second, %r3 : f32
    %r1 = arith.select %is1, %first, %r2 : f32
    %r0 = arith.select %is0, %nan, %r1 : f32
    %bits = arith.bitcast %r0 : f32 to i32
    hist.yield %bits : i32
  }
  func.return %dst : !row
}
