// RUN: DIAGNOSE | filecheck %s

func.func @table_too_large(%q: vector<8xi64>) {
  // CHECK: invalid.mlir:5:3: error: avx.vpternlogq: the table must be from 0 to 255, found 256
  %0 = avx.vpternlogq %q, %q, %q {table = 256} : (vector<8xi64>, vector<8xi64>, vector<8xi64>) -> vector<8xi64>
  func.return
}

// -----

func.func @not_512_bits(%b: vector<32xi8>, %m: vector<32xi1>) {
  // CHECK: invalid.mlir:13:3: error: avx.vpcompress: the source must be vector<64xi8>, found vector<32xi8>
  %0 = avx.vpcompress %b, %m : (vector<32xi8>, vector<32xi1>) -> vector<32xi8>
  func.return
}

// -----

func.func @mask_too_short(%b: vector<64xi8>, %m: vector<16xi1>) {
  // CHECK: invalid.mlir:21:3: error: avx.vpcompress: the mask must be vector<64xi1>, found vector<16xi1>
  %0 = avx.vpcompress %b, %m : (vector<64xi8>, vector<16xi1>) -> vector<64xi8>
  func.return
}

// -----

func.func @lanes_of_one_bit(%m: vector<512xi1>) {
  // CHECK: invalid.mlir:29:3: error: avx.vpcompress: the lanes must have 8, 16, 32 or 64 bits, found i1
  %0 = avx.vpcompress %m, %m : (vector<512xi1>, vector<512xi1>) -> vector<512xi1>
  func.return
}

// -----

func.func @shuffle_too_wide(%b: vector<64xi8>) {
  // CHECK: invalid.mlir:37:3: error: avx.vpshufb: the source must be 16 or 32 bytes, found vector<64xi8>
  %0 = avx.vpshufb %b, %b : (vector<64xi8>, vector<64xi8>) -> vector<64xi8>
  func.return
}
