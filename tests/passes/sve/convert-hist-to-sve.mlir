// RUN: tilehist-opt %s --split-input-file -p convert-hist-to-sve | filecheck %s

// Bytes are counted where they lie.
func.func @bytes(%src: !hist.tile<1x1000xui8>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 0 : (!hist.tile<1x1000xui8>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}

// CHECK:          tilehist.target = "sve2"
// CHECK-LABEL:    func.func @bytes(%src: memref<?xi8>, %result0: memref<?xi32>)
// CHECK-NOT:      %staged
// CHECK:          func.call @count_bytes(%src,
// A prefix sum of eight pairs takes three shifts.
// CHECK-COUNT-3:  vector.shuffle
// CHECK:          vector.store {{.*}}, %result0[{{.*}}] : memref<?xi32>, vector<16xi32>

// CHECK-LABEL:    func.func private @count_bytes
// CHECK:          scf.while
// Fifteen results of at most 16 fit a byte. Then they are widened, for each group of a pair.
// CHECK-COUNT-15: vector.load {{.*}} : memref<?xi8>, vector<[16]xi8>
// CHECK-NOT:      vector.load
// CHECK-COUNT-15: sve.histseg %bins
// CHECK-NOT:      sve.histseg
// CHECK:          sve.uaddwb
// CHECK-NEXT:     sve.uaddwt
// CHECK-COUNT-15: sve.histseg %bins
// CHECK-NOT:      sve.histseg
// CHECK:          sve.uaddwb
// CHECK-NEXT:     sve.uaddwt
// CHECK:          vector.maskedload

// -----

// The high byte filters, and the low byte is staged.
func.func @filtered(%src: !hist.tile<?x?xui16>, %idx: !hist.tile<?x1xui8>) -> !hist.tile<?x256xui64> {
  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<?x?xui16>, !hist.tile<?x1xui8>) -> !hist.tile<?x256xui64>
  func.return %dst : !hist.tile<?x256xui64>
}

// CHECK-LABEL:    func.func @filtered
// CHECK:          scf.for %row
// CHECK:          scf.for %window = %c0 to %{{.*}} step %c61440
// CHECK:          %[[LOW:.*]] = sve.uzp1
// CHECK-NEXT:     %[[HIGH:.*]] = sve.uzp2
// CHECK:          %passes = vec.cmp eq, %[[HIGH]],
// CHECK-NEXT:     %[[DIGITS:.*]] = vec.select %passes, %[[LOW]],
// CHECK-NEXT:     vector.store %[[DIGITS]], %staged
// CHECK-NEXT:     sve.cntp %passes
// CHECK:          vector.maskedload %src
// CHECK:          func.call @count_bytes(%staged,
// CHECK-NOT:      = hist.
