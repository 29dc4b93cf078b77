// RUN: DIAGNOSE | filecheck %s

func.func @signed_ranks(%src: !hist.tile<2x9xf32>, %ranks: !hist.tile<1x3xsi32>) {
  // CHECK: ranks must have unsigned integer elements, found si32
  %0, %1 = hist.kth_values %src, %ranks : (!hist.tile<2x9xf32>, !hist.tile<1x3xsi32>) -> (!hist.tile<2x3xf32>, !hist.tile<2x3xsi64>)
  func.return
}

// -----

func.func @too_few_lists(%src: !hist.tile<3x9xf32>, %ranks: !hist.tile<2x3xui32>) {
  // CHECK: ranks needs 3 valid rows, found 2
  %0, %1 = hist.kth_values %src, %ranks : (!hist.tile<3x9xf32>, !hist.tile<2x3xui32>) -> (!hist.tile<3x3xf32>, !hist.tile<3x3xsi64>)
  func.return
}

// -----

func.func @too_many_bins(%src: !hist.tile<1x9xf32>, %prefixes: !hist.tile<1x1xui32>, %low: index) {
  %bins = arith.constant 65537 : index
  // CHECK: there are at most 65536 bins, found 65537
  %0 = hist.count_digits %src, %prefixes, %low, %bins : (!hist.tile<1x9xf32>, !hist.tile<1x1xui32>, index, index) -> !hist.tile<1x?xui32>
  func.return
}

// -----

func.func @no_room_for_each_prefix(%src: !hist.tile<1x9xf32>, %prefixes: !hist.tile<1x3xui32>, %low: index) {
  %bins = arith.constant 16 : index
  // CHECK: the result needs 48 valid columns, found 16
  %0 = hist.count_digits %src, %prefixes, %low, %bins : (!hist.tile<1x9xf32>, !hist.tile<1x3xui32>, index, index) -> !hist.tile<1x16xui32>
  func.return
}

// -----

func.func @narrow_found(%src: !hist.tile<1x9xf32>, %prefixes: !hist.tile<1x3xui32>, %n: index) {
  // CHECK: found must have si64 elements, found ui8
  %0, %1 = hist.sift %src, %prefixes, %n, %n : (!hist.tile<1x9xf32>, !hist.tile<1x3xui32>, index, index) -> (!hist.tile<1x?xf32>, !hist.tile<1x1xui8>)
  func.return
}
