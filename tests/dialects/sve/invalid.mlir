// RUN: DIAGNOSE | filecheck %s

func.func @histseg_of_halfwords(%a: vector<[8]xi16>, %b: vector<[8]xi16>) {
  // CHECK: invalid.mlir:5:3: error: sve.histseg: HISTSEG counts bytes only: bins must be vector<[16]xi8>, found vector<[8]xi16>
  %r = sve.histseg %a, %b : (vector<[8]xi16>, vector<[8]xi16>) -> vector<[8]xi16>
  func.return
}

// -----

func.func @histseg_of_words(%a: vector<[4]xi32>, %b: vector<[4]xi32>) {
  // CHECK: invalid.mlir:13:3: error: sve.histseg: HISTSEG counts bytes only: bins must be vector<[16]xi8>, found vector<[4]xi32>
  %r = sve.histseg %a, %b : (vector<[4]xi32>, vector<[4]xi32>) -> vector<[4]xi32>
  func.return
}

// -----

func.func @histseg_of_doublewords(%a: vector<[2]xi64>, %b: vector<[2]xi64>) {
  // CHECK: invalid.mlir:21:3: error: sve.histseg: HISTSEG counts bytes only: bins must be vector<[16]xi8>, found vector<[2]xi64>
  %r = sve.histseg %a, %b : (vector<[2]xi64>, vector<[2]xi64>) -> vector<[2]xi64>
  func.return
}

// -----

func.func @histseg_of_wide_data(%a: vector<[16]xi8>, %b: vector<[8]xi16>) {
  // CHECK: invalid.mlir:29:3: error: sve.histseg: HISTSEG counts bytes only: data must be vector<[16]xi8>, found vector<[8]xi16>
  %r = sve.histseg %a, %b : (vector<[16]xi8>, vector<[8]xi16>) -> vector<[16]xi8>
  func.return
}

// -----

func.func @histseg_into_wide_counts(%a: vector<[16]xi8>, %b: vector<[16]xi8>) {
  // CHECK: invalid.mlir:37:3: error: sve.histseg: HISTSEG counts bytes only: the result must be vector<[16]xi8>, found vector<[8]xi16>
  %r = sve.histseg %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[8]xi16>
  func.return
}

// -----

func.func @histseg_of_a_fixed_length(%a: vector<16xi8>, %b: vector<16xi8>) {
  // CHECK: invalid.mlir:45:3: error: sve.histseg: HISTSEG counts bytes only: bins must be vector<[16]xi8>, found vector<16xi8>
  %r = sve.histseg %a, %b : (vector<16xi8>, vector<16xi8>) -> vector<16xi8>
  func.return
}

// -----

func.func @unzip_of_half_a_register(%a: vector<[8]xi8>, %b: vector<[8]xi8>) {
  // CHECK: invalid.mlir:53:3: error: sve.uzp1: the first operand must be one of vector<[16]xi8>, vector<[8]xi16>, vector<[4]xi32>, vector<[2]xi64>; found vector<[8]xi8>
  %r = sve.uzp1 %a, %b : (vector<[8]xi8>, vector<[8]xi8>) -> vector<[8]xi8>
  func.return
}

// -----

func.func @unzip_of_two_types(%a: vector<[16]xi8>, %b: vector<[8]xi16>) {
  // CHECK: invalid.mlir:61:3: error: sve.uzp2: the second operand must be vector<[16]xi8>, found vector<[8]xi16>
  %r = sve.uzp2 %a, %b : (vector<[16]xi8>, vector<[8]xi16>) -> vector<[16]xi8>
  func.return
}

// -----

func.func @unzip_into_another_type(%a: vector<[16]xi8>, %b: vector<[16]xi8>) {
  // CHECK: invalid.mlir:69:3: error: sve.uzp2: the result must be vector<[16]xi8>, found vector<[8]xi16>
  %r = sve.uzp2 %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[8]xi16>
  func.return
}

// -----

func.func @add_onto_bytes(%a: vector<[16]xi8>, %b: vector<[16]xi8>) {
  // CHECK: invalid.mlir:77:3: error: sve.uaddwb: the wide operand must be vector<[8]xi16>, found vector<[16]xi8>
  %r = sve.uaddwb %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[8]xi16>
  func.return
}

// -----

func.func @add_of_halfwords(%a: vector<[8]xi16>, %b: vector<[8]xi16>) {
  // CHECK: invalid.mlir:85:3: error: sve.uaddwt: the narrow operand must be vector<[16]xi8>, found vector<[8]xi16>
  %r = sve.uaddwt %a, %b : (vector<[8]xi16>, vector<[8]xi16>) -> vector<[8]xi16>
  func.return
}

// -----

func.func @add_into_words(%a: vector<[8]xi16>, %b: vector<[16]xi8>) {
  // CHECK: invalid.mlir:93:3: error: sve.uaddwt: the result must be vector<[8]xi16>, found vector<[4]xi32>
  %r = sve.uaddwt %a, %b : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[4]xi32>
  func.return
}

// -----

func.func @count_of_bytes(%a: vector<[16]xi8>) {
  // CHECK: invalid.mlir:101:3: error: sve.cntp: the mask must be vector<[16]xi1>, found vector<[16]xi8>
  %r = sve.cntp %a : (vector<[16]xi8>) -> index
  func.return
}
