// RUN: ROUNDTRIP

// CHECK-LABEL: @fixed
func.func @fixed(%a: vector<8xi16>, %b: vector<8xi16>, %buffer: memref<?xi8>, %i: index) -> (vector<8xi32>, vector<8xi1>) {
  // CHECK-NEXT: %less = vec.cmp slt, %a, %b : (vector<8xi16>, vector<8xi16>) -> vector<8xi1>
  %less = vec.cmp slt, %a, %b : (vector<8xi16>, vector<8xi16>) -> vector<8xi1>
  // CHECK-NEXT: %least = vec.select %less, %a, %b : (vector<8xi1>, vector<8xi16>, vector<8xi16>) -> vector<8xi16>
  %least = vec.select %less, %a, %b : (vector<8xi1>, vector<8xi16>, vector<8xi16>) -> vector<8xi16>
  // CHECK-NEXT: %lanes = vec.step : vector<8xi16>
  %lanes = vec.step : vector<8xi16>
  // CHECK-NEXT: %turned = vec.rotate %least, %lanes : (vector<8xi16>, vector<8xi16>) -> vector<8xi16>
  %turned = vec.rotate %least, %lanes : (vector<8xi16>, vector<8xi16>) -> vector<8xi16>
  // CHECK-NEXT: %wide = vec.resize %turned : (vector<8xi16>) -> vector<8xi32>
  %wide = vec.resize %turned : (vector<8xi16>) -> vector<8xi32>
  // CHECK-NEXT: %bits = vec.to_bits %less : (vector<8xi1>) -> i8
  %bits = vec.to_bits %less : (vector<8xi1>) -> i8
  // CHECK-NEXT: %mask = vec.from_bits %bits : (i8) -> vector<8xi1>
  %mask = vec.from_bits %bits : (i8) -> vector<8xi1>
  // CHECK-NEXT: vec.prefetch %buffer[%i] : memref<?xi8>
  vec.prefetch %buffer[%i] : memref<?xi8>
  func.return %wide, %mask : vector<8xi32>, vector<8xi1>
}

// CHECK-LABEL: @scalable
func.func @scalable(%a: vector<[4]xi32>) -> (vector<[4]xi1>, index) {
  // CHECK-NEXT: %lanes = vec.step : vector<[4]xi32>
  %lanes = vec.step : vector<[4]xi32>
  // CHECK-NEXT: %above = vec.cmp uge, %a, %lanes : (vector<[4]xi32>, vector<[4]xi32>) -> vector<[4]xi1>
  %above = vec.cmp uge, %a, %lanes : (vector<[4]xi32>, vector<[4]xi32>) -> vector<[4]xi1>
  // CHECK-NEXT: %factor = vec.vscale
  %factor = vec.vscale
  func.return %above, %factor : vector<[4]xi1>, index
}

// CHECK-LABEL: @floats
func.func @floats(%a: vector<4xi32>, %buffer: memref<?xi16>, %i: index) -> vector<4xi16> {
  // CHECK-NEXT: %x = vec.sitofp %a : (vector<4xi32>) -> vector<4xf64>
  %x = vec.sitofp %a : (vector<4xi32>) -> vector<4xf64>
  // CHECK-NEXT: %y = vec.uitofp %a : (vector<4xi32>) -> vector<4xf64>
  %y = vec.uitofp %a : (vector<4xi32>) -> vector<4xf64>
  // CHECK-NEXT: %same = vec.cmpf oeq, %x, %y : (vector<4xf64>, vector<4xf64>) -> vector<4xi1>
  %same = vec.cmpf oeq, %x, %y : (vector<4xf64>, vector<4xf64>) -> vector<4xi1>
  // CHECK-NEXT: %at = vec.fptosi %x : (vector<4xf64>) -> vector<4xi64>
  %at = vec.fptosi %x : (vector<4xf64>) -> vector<4xi64>
  // CHECK-NEXT: %found = vec.gather %buffer[%i] [%at], %same : memref<?xi16>, vector<4xi64>, vector<4xi1> into vector<4xi16>
  %found = vec.gather %buffer[%i] [%at], %same : memref<?xi16>, vector<4xi64>, vector<4xi1> into vector<4xi16>
  func.return %found : vector<4xi16>
}
