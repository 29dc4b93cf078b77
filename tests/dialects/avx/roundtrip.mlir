// RUN: ROUNDTRIP

func.func @ops(%q: vector<8xi64>, %b: vector<64xi8>, %m: vector<64xi1>, %s: vector<16xi8>, %d: vector<8xi32>) {
  // CHECK: avx.vpternlogq %q, %q, %q {table = 150 : i64} : (vector<8xi64>, vector<8xi64>, vector<8xi64>) -> vector<8xi64>
  %0 = avx.vpternlogq %q, %q, %q {table = 150} : (vector<8xi64>, vector<8xi64>, vector<8xi64>) -> vector<8xi64>
  // CHECK-NEXT: avx.vpcompress %b, %m : (vector<64xi8>, vector<64xi1>) -> vector<64xi8>
  %1 = avx.vpcompress %b, %m : (vector<64xi8>, vector<64xi1>) -> vector<64xi8>
  // CHECK-NEXT: avx.vpermi2b %b, %b, %b : (vector<64xi8>, vector<64xi8>, vector<64xi8>) -> vector<64xi8>
  %2 = avx.vpermi2b %b, %b, %b : (vector<64xi8>, vector<64xi8>, vector<64xi8>) -> vector<64xi8>
  // CHECK-NEXT: avx.vgf2p8affineqb %b, %b : (vector<64xi8>, vector<64xi8>) -> vector<64xi8>
  %3 = avx.vgf2p8affineqb %b, %b : (vector<64xi8>, vector<64xi8>) -> vector<64xi8>
  // CHECK-NEXT: avx.vpshufb %s, %s : (vector<16xi8>, vector<16xi8>) -> vector<16xi8>
  %4 = avx.vpshufb %s, %s : (vector<16xi8>, vector<16xi8>) -> vector<16xi8>
  // CHECK-NEXT: avx.vpermd %d, %d : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
  %5 = avx.vpermd %d, %d : (vector<8xi32>, vector<8xi32>) -> vector<8xi32>
  func.return
}
