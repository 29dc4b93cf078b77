// Keys of 16 bits are counted in two digits, though the row is short enough for the network.
//
// RUN: tilehist-opt %s -p 'convert-hist-to-host{isa=avx512 kernel=counting}' | filecheck %s
// RUN: tilehist check %s -p 'convert-hist-to-host{isa=avx2 kernel=counting}'

func.func @order(%src: !hist.tile<1x40xsi16>) -> !hist.tile<1x40xsi64> {
  %indices = hist.argsort %src : (!hist.tile<1x40xsi16>) -> !hist.tile<1x40xsi64>
  func.return %indices : !hist.tile<1x40xsi64>
}

// CHECK:      func.func @order
// CHECK-COUNT-3: func.call @by_digit
