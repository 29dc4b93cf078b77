// Mixture of experts. From each token's choice among 384 experts: how many tokens each expert
// gets, where its tokens start, and the permutation that groups the tokens by expert.

!tokens = !hist.tile<1x?xsi32>
!experts = !hist.tile<1x384xsi32>

func.func @route_tokens(%choices: !tokens) -> (!experts, !experts, !tokens) {
  %counts = hist.bincount %choices : (!tokens) -> !experts
  %offsets = hist.scan %counts exclusive : (!experts) -> !experts
  %order = hist.argsort %choices : (!tokens) -> !tokens
  func.return %counts, %offsets, %order : !experts, !experts, !tokens
}
