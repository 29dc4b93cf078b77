// The digits that pass are compressed, or without that instruction listed and compacted.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=staging}' | filecheck %s
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx2 kernel=staging}' | filecheck %s --check-prefix AVX2
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx512 kernel=staging}'
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=staging}'

func.func @staging(%src: !hist.tile<1x300xui16>, %idx: !hist.tile<1x1xui8>) -> !hist.tile<1x256xui32> {
  %dst = hist.histogram %src, %idx byte 0 : (!hist.tile<1x300xui16>, !hist.tile<1x1xui8>) -> !hist.tile<1x256xui32>
  func.return %dst : !hist.tile<1x256xui32>
}

// CHECK:      func.call @count_by_compressing
// CHECK:      vec.cmp eq
// CHECK:      avx.vpcompress
// CHECK:      func.call @count_in_tables

// AVX2:       func.call @count_by_compressing
// AVX2:       avx.vpshufb
// AVX2:       math.cttz
