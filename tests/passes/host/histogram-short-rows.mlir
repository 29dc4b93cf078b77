// Five rows: a whole group, and one that is filled up with copies.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=short-rows}' | filecheck %s
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx2 kernel=short-rows}' | filecheck %s --check-prefix=WORDS
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=short-rows}'
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx512-gfni kernel=short-rows}'

func.func @short_rows(%src: !hist.tile<5x70xui16>, %idx: !hist.tile<5x1xui8>) -> !hist.tile<5x256xui32> {
  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<5x70xui16>, !hist.tile<5x1xui8>) -> !hist.tile<5x256xui32>
  func.return %dst : !hist.tile<5x256xui32>
}

// CHECK:     %tables = memref.alloca() {{.*}} : memref<2048xi8>
// CHECK-NOT: func.call

// WORDS:    %tables = memref.alloca() {{.*}} : memref<2176xi32>
