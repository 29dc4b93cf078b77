// Forced, the hot values are used on a short row, whatever the sample says of them.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512-gfni kernel=hot-values}' | filecheck %s
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx2 kernel=hot-values}' | filecheck %s --check-prefix AVX2
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx512-gfni kernel=hot-values}'
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=hot-values}'

func.func @hot_values(%src: !hist.tile<1x1100xui8>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src byte 0 : (!hist.tile<1x1100xui8>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}

// CHECK:      func.call @choose_hot_values
// CHECK-NEXT: func.call @count_with_hot_values
// CHECK:      func.func private @count_with_hot_values
// CHECK:      avx.vpermi2b
// CHECK:      avx.vpcompress

// AVX2:       func.call @count_with_hot_nibbles
// AVX2:       func.func private @count_with_hot_nibbles
// AVX2:       avx.vpshufb {{.*}} -> vector<32xi8>
