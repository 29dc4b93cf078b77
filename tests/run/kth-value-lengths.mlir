// A row shorter than k gives its last element in order, and an empty one gives 0.
//
// RUN: EXECUTE --target scalar '8,6,7,1;8,6,7,1;8,6,7,1' 3 4,2,0 | EXPECT
// CHECK:       7
// CHECK-NEXT:  8
// CHECK-NEXT:  0

func.func @kth_value_lengths(%src: !hist.tile<3x4xui8>, %k: index, %lengths: !hist.tile<3x1xui8>) -> !hist.tile<3x1xui8> {
  %kth = hist.kth_value %src, %k lengths %lengths
      : (!hist.tile<3x4xui8>, index, !hist.tile<3x1xui8>) -> !hist.tile<3x1xui8>
  func.return %kth : !hist.tile<3x1xui8>
}
