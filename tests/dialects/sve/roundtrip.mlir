// RUN: ROUNDTRIP

func.func @ops(%a: vector<[16]xi8>, %b: vector<[16]xi8>, %h: vector<[8]xi16>, %p: vector<[16]xi1>) {
  // CHECK: %counts = sve.histseg %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
  %counts = sve.histseg %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
  // CHECK-NEXT: %even = sve.uzp1 %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
  %even = sve.uzp1 %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
  // CHECK-NEXT: %odd = sve.uzp2 %h, %h : (vector<[8]xi16>, vector<[8]xi16>) -> vector<[8]xi16>
  %odd = sve.uzp2 %h, %h : (vector<[8]xi16>, vector<[8]xi16>) -> vector<[8]xi16>
  // CHECK-NEXT: %bottom = sve.uaddwb %h, %a : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
  %bottom = sve.uaddwb %h, %a : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
  // CHECK-NEXT: %top = sve.uaddwt %h, %a : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
  %top = sve.uaddwt %h, %a : (vector<[8]xi16>, vector<[16]xi8>) -> vector<[8]xi16>
  // CHECK-NEXT: %active = sve.cntp %p : (vector<[16]xi1>) -> index
  %active = sve.cntp %p : (vector<[16]xi1>) -> index
  // CHECK-NEXT: %found = sve.tbl %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
  %found = sve.tbl %a, %b : (vector<[16]xi8>, vector<[16]xi8>) -> vector<[16]xi8>
  func.return
}
