"""Every claim, the slowest kinds first."""

from proofs import floats, folds, integers, keys, networks

CLAIMS = {
    claim.name: claim for kind in (floats, networks, keys, folds, integers) for claim in kind.claims()
}
