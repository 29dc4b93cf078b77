// RUN: DIAGNOSE | filecheck %s

// What a module and its functions must satisfy, beyond the rules of single ops.

!keys = !hist.tile<2x8xui16>
func.func @only_tile_ops(%src: !keys) {
  // CHECK: :3: error: arith.constant: a function of tiles holds only hist ops, calls, and unsigned arithmetic on indices
  // CHECK-NEXT: %one = arith.constant
  %one = arith.constant 1 : i32
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
// CHECK: :1: error: func.func: a function of tiles takes tiles and indices, found i32
// CHECK-NEXT: func.func @takes_tiles_and_indices
func.func @takes_tiles_and_indices(%src: !keys, %n: i32) {
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @returns_tiles(%src: !keys, %k: index) -> index {
  // CHECK: :3: error: a function of tiles returns tiles, found index
  // CHECK-NEXT: func.return %k :
  func.return %k : index
}

// -----

!keys = !hist.tile<2x8xui16>
// CHECK: :1: error: a function of tiles needs a body of exactly one block
// CHECK-NEXT: func.func private @has_a_body
func.func private @has_a_body(!keys) -> !keys

// -----

!keys = !hist.tile<2x8xui16>
// CHECK: :1: error: func.func: its block must end in a terminator
// CHECK-NEXT: func.func @ends_in_return
func.func @ends_in_return(%src: !keys) {
  %r = hist.copy %src : (!keys) -> !keys
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @defined_first(%src: !keys) {
  // CHECK: :3: error: hist.copy uses a value before its definition
  // CHECK-NEXT: %early = hist.copy
  %early = hist.copy %late : (!keys) -> !keys
  %late = hist.copy %src : (!keys) -> !keys
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @straight_line(%src: !keys, %n: index) {
  // CHECK: :3: error: scf.for: a function of tiles holds only hist ops, calls, and unsigned
  // CHECK-NEXT: scf.for
  scf.for %i = %n to %n step %n {
    %r = hist.copy %src : (!keys) -> !keys
  }
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @inferred_sizes_count(%src: !keys) {
  %two_rows = hist.copy %src : (!keys) -> !hist.tile<?x?xui16>
  // CHECK: :3: error: hist.copy: the result needs 2 valid rows, found 3
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %two_rows : (!hist.tile<?x?xui16>) -> !hist.tile<3x8xui16>
  func.return
}

// -----

func.func @named_once() {
  func.return
}
// CHECK: :1: error: the function name 'named_once' is used twice
// CHECK-NEXT: func.func @named_once
func.func @named_once() {
  func.return
}

// -----

// CHECK: :1: error: a function needs a name and a type
// CHECK-NEXT: "func.func"
"func.func"() <{sym_name = "typeless"}> ({
  func.return
}) : () -> ()

// -----

func.func @callee_exists() {
  // CHECK: :3: error: func.call: there is no function @nowhere
  // CHECK-NEXT: func.call @nowhere
  func.call @nowhere() : () -> ()
  func.return
}

// -----

func.func private @callee(index)
func.func @call_has_its_type() {
  // CHECK: :3: error: func.call: @callee has the type (index) -> ()
  // CHECK-NEXT: func.call @callee
  func.call @callee() : () -> ()
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func @no_recursion(%src: !keys) {
  // CHECK: :3: error: calls recurse, or with their regions nest over 64 deep
  // CHECK-NEXT: func.call @no_recursion
  func.call @no_recursion(%src) : (!keys) -> ()
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
func.func private @lowered()
func.func @calls_keep_their_level(%src: !keys) {
  // CHECK: :3: error: a function of tiles can call, and be called by, only its own kind
  // CHECK-NEXT: func.call @lowered
  func.call @lowered() : () -> ()
  func.return
}

// -----

!keys = !hist.tile<2x8xui16>
!any = !hist.tile<?x?xui16>
func.func private @three_rows(%src: !any) {
  // CHECK: :3: error: hist.copy: the result needs 2 valid rows, found 3
  // CHECK-NEXT: %r = hist.copy
  %r = hist.copy %src : (!any) -> !hist.tile<3x8xui16>
  func.return
}
func.func @sizes_reach_the_callee(%src: !keys) {
  %two_rows = hist.copy %src : (!keys) -> !any
  func.call @three_rows(%two_rows) : (!any) -> ()
  func.return
}

// -----

func.func @predicates_exist(%a: i8) {
  // CHECK: :3: error: arith.cmpi: there is no predicate 10
  // CHECK-NEXT: %r = "arith.cmpi"
  %r = "arith.cmpi"(%a, %a) <{predicate = 10}> : (i8, i8) -> i1
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: expected a dictionary
// CHECK-NEXT: func.func @signature_is_a_dictionary
func.func @signature_is_a_dictionary() attributes {tilehist.signature = []} {
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: 'inputs' is not one of its lists of strings
// CHECK-NEXT: func.func @signature_has_known_lists
func.func @signature_has_known_lists() attributes {tilehist.signature = {inputs = []}} {
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: cannot read 'a: ui8[4]'
// CHECK-NEXT: func.func @signature_is_readable
func.func @signature_is_readable(%a: memref<?xi8>) attributes {tilehist.signature = {arguments = ["a: ui8[4]"]}} {
  func.return
}

// -----

// CHECK: :1: error: tilehist.signature does not match the function's type
// CHECK-NEXT: func.func @signature_matches_the_type
func.func @signature_matches_the_type(%a: memref<?xi8>) attributes {tilehist.signature = {arguments = ["a: ui16[1, 4]"]}} {
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: one argument must give the size 'n', found 0
// CHECK-NEXT: func.func @sizes_are_given
func.func @sizes_are_given(%a: memref<?xi8>) attributes {tilehist.signature = {results = ["a: ui8[n, 4]"]}} {
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: one argument must give the size 'n', found 2
// CHECK-NEXT: func.func @sizes_are_given_once
func.func @sizes_are_given_once(%a: memref<?xi8>, %n: index) attributes {tilehist.signature = {arguments = ["a: ui8[n, n]"]}} {
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: two of its arguments or results have one name
// CHECK-NEXT: func.func @names_differ
func.func @names_differ(%a: memref<?xi8>, %b: memref<?xi8>) attributes {tilehist.signature = {arguments = ["a: ui8[1, 4]"], results = ["a: ui8[1, 4]"]}} {
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: the valid region of a exceeds its storage
// CHECK-NEXT: func.func @valid_region_is_stored
func.func @valid_region_is_stored(%a: memref<?xi8>) attributes {tilehist.signature = {arguments = ["a: ui8[1, 4] valid [1, 5]"]}} {
  func.return
}

// -----

// CHECK: :1: error: malformed tilehist.signature: a tile holds at most 1,099,511,627,776 elements
// CHECK-NEXT: func.func @sizes_have_a_limit
func.func @sizes_have_a_limit(%a: memref<?xi8>) attributes {tilehist.signature = {results = ["a: ui8[0, 9000000000000]"]}} {
  func.return
}
