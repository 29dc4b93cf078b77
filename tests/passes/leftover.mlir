// A lowering leaves no tile op behind, and takes no other target's IR.
// RUN: tilehist-opt %s -p convert-hist-to-scf | filecheck %s --check-prefix EXPANDED
// RUN: not tilehist-opt %s -p convert-hist-to-scf,convert-hist-to-sve 2>&1 | filecheck %s --check-prefix TWICE

func.func @order(%src: !hist.tile<1x9xf32>) -> !hist.tile<1x9xsi64> {
  %order = hist.argsort %src : (!hist.tile<1x9xf32>) -> !hist.tile<1x9xsi64>
  func.return %order : !hist.tile<1x9xsi64>
}

// EXPANDED-COUNT-4: func.call @scatter
// TWICE: error: this IR is already lowered for scalar, not for sve2
