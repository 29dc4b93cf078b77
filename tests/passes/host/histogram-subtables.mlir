// Forced, even a CPU with the popcount kernel counts in tables.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512-gfni kernel=subtables}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx512-gfni kernel=subtables}'
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=generic kernel=subtables}'

func.func @subtables(%src: !hist.tile<1x1100xui16>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 1 : (!hist.tile<1x1100xui16>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}

// CHECK-NOT: avx.
// CHECK:     func.call @count_in_tables
// CHECK:     %tables = memref.alloca() {{.*}} : memref<2176xi32>
// CHECK-NOT: avx.
