"""Every claim, the slowest kinds first."""

from proofs import divisions, floats, folds, integers, keys, linx_scalars, networks

_ALL = [
    claim
    for kind in (floats, linx_scalars, divisions, networks, keys, folds, integers)
    for claim in kind.claims()
]
CLAIMS = {claim.name: claim for claim in _ALL}
assert len(CLAIMS) == len(_ALL), "two claims have one name"
