"""Rows built to fool the host's sampler."""

import numpy as np

from tilehist.passes.host.select import brackets


def sampled_places(length):
    """Every index that either kind of sample reads in a row of this length."""
    places = []
    for rarity in (brackets.ONE_SIDED_RARITY, brackets.TWO_SIDED_RARITY):
        stretches = max(length, brackets.padded_length(length)) // (rarity * brackets.STRETCH)
        stretches = min(max(stretches, brackets.FEWEST_STRETCHES), brackets.MOST_STRETCHES)
        starts = brackets.stretch_start(np.arange(stretches), length // stretches)
        places.append(np.add.outer(starts, np.arange(brackets.STRETCH)).ravel())
    return np.unique(np.concatenate(places))


def fooling(rows, rng, largest=True):
    """The same rows, reordered so that a sample sees only their largest or smallest elements."""
    length = rows.shape[1]
    seen = np.zeros(length, bool)
    seen[sampled_places(length)] = True
    ordered = np.sort(rows, axis=1)[:, :: -1 if largest else 1]
    fooled = np.empty_like(rows)
    fooled[:, seen] = rng.permuted(ordered[:, : seen.sum()], axis=1)
    fooled[:, ~seen] = rng.permuted(ordered[:, seen.sum() :], axis=1)
    return fooled
