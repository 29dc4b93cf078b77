// RUN: DIAGNOSE | filecheck %s

func.func @two_dimensions(
    // CHECK: :22: error: a tile has 2 dimensions, found 1
    // CHECK-NEXT: %src: !hist.tile<8xui16>)
    %src: !hist.tile<8xui16>) {
  func.return
}

// -----

func.func @two_valid_sizes(
    // CHECK: :22: error: `valid` has 2 sizes, found 1
    // CHECK-NEXT: %src: !hist.tile<2x8xui16, valid
    %src: !hist.tile<2x8xui16, valid = [2]>) {
  func.return
}

// -----

func.func @elements_have_a_sign(
    // CHECK: :22: error: a tile's element must be one of ui8, ui16, {{.*}}; found i16
    // CHECK-NEXT: %src: !hist.tile<2x8xi16>)
    %src: !hist.tile<2x8xi16>) {
  func.return
}

// -----

func.func @valid_rows_are_stored(
    // CHECK: :22: error: the tile has 3 valid rows but stores only 2
    // CHECK-NEXT: %src: !hist.tile<2x8xui16, valid
    %src: !hist.tile<2x8xui16, valid = [3, 8]>) {
  func.return
}

// -----

func.func @valid_columns_are_stored(
    // CHECK: :22: error: the tile has 9 valid columns but stores only 8
    // CHECK-NEXT: %src: !hist.tile<2x8xui16, valid
    %src: !hist.tile<2x8xui16, valid = [2, 9]>) {
  func.return
}

// -----

func.func @tiles_have_a_limit(
    // CHECK: :22: error: a tile holds at most 1,099,511,627,776 elements, found 1048576 x 1048577
    // CHECK-NEXT: %src: !hist.tile<1048576x1048577xui8>)
    %src: !hist.tile<1048576x1048577xui8>) {
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @known_op(%src: !keys) {
  // CHECK: :8: error: unknown op 'hist.histgram'
  // CHECK-NEXT: %r = hist.histgram
  %r = hist.histgram %src byte 1 : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @known_clause(%src: !keys) {
  // CHECK: :35: error: unknown clause 'sorted'; hist.histogram has: byte, pad,
  // CHECK-NEXT: %r = hist.histogram
  %r = hist.histogram %src byte 1 sorted : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @clause_once(%src: !keys) {
  // CHECK: :35: error: 'byte' is given twice
  // CHECK-NEXT: %r = hist.histogram
  %r = hist.histogram %src byte 1 byte 0 : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @known_pad(%src: !keys) {
  // CHECK: :39: error: Expected `zero`, `max`, `min`, or `null`
  // CHECK-NEXT: %r = hist.histogram
  %r = hist.histogram %src byte 1 pad one : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @byte_is_given(%src: !keys) {
  // CHECK: :23: error: hist.histogram needs 'byte'
  // CHECK-NEXT: %r = hist.histogram
  %r = hist.histogram %src : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @operands_are_given(%src: !keys) {
  // CHECK: :17: error: hist.add needs 'rhs'
  // CHECK-NEXT: %r = hist.add
  %r = hist.add %src : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @no_spare_operands(%src: !keys) {
  // CHECK: :18: error: hist.copy takes the operands src
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %src, %src : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @a_type_per_operand(%src: !keys) {
  // CHECK: :30: error: hist.add has 2 operand(s), but 1 type(s)
  // CHECK-NEXT: %r = hist.add
  %r = hist.add %src, %src : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @a_type_per_result(%src: !keys) {
  // CHECK: :25: error: hist.copy has 1 result(s)
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %src : (!keys) -> (!keys, !keys)
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @operands_are_tiles(%src: !keys, %k: index) {
  // CHECK: :3: error: hist.copy: operand 'src' {{.*}}index
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %k : (index) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @values_are_defined(%src: !keys) {
  // CHECK: :18: error: %scr is never defined
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %scr : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @strings_end(%src: !keys) {
  // CHECK: :31: error: the string has no closing quote
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %src {note = "a string long enough to have hung a backtracking lexer} : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @escapes_are_known(%src: !keys) {
  // CHECK: :73: error: unknown escape in a string
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %src {note = "a string long enough to have hung a lexer\q"} : (!keys) -> !keys
  func.return
}
