"""Memory that may be written to unseen. A step that reads it cannot wait."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from tilehist.runtime.call import Array


class Exposure:
    def __init__(self) -> None:
        self._owners: dict[tuple[int, int], Callable[[], object]] = {}
        """For each range of addresses, what holds it. Once that is gone, they may be used again."""

    def add(self, array: Array) -> None:
        owner: Any = array.base if isinstance(array.base, np.ndarray) else array
        alive = weakref.ref(owner) if owner.flags.owndata else lambda: owner
        living = {bounds: known for bounds, known in self._owners.items() if known() is not None}
        self._owners = living | {byte_bounds(array): alive}

    def __bool__(self) -> bool:
        return bool(self._owners)

    def covers_part_of(self, array: Array) -> bool:
        start, stop = byte_bounds(array)
        ranges = (bounds for bounds, owner in self._owners.items() if owner() is not None)
        return any(start < high and low < stop for low, high in ranges)
