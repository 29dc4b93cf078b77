"""One call of a function, as every engine receives it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilehist.runtime.signature import Signature, TilePort
from tilehist.runtime.sizes import Sizes

Array = NDArray[Any]


def unsigned_dtype(bits: int) -> np.dtype[Any]:
    return np.dtype(f"u{bits // 8}")


@dataclass(frozen=True)
class Call:
    """
    Checked inputs, and room for the results.

    Each buffer is flat, aligned, and holds its tile's bits as native unsigned integers. An input
    may end with its last valid element. A result holds zeros outside its valid region; inside
    it, and in the scratch, there may be anything.
    """

    signature: Signature
    sizes: Sizes
    buffers: dict[str, Array]
    scratch: Array

    @property
    def parameters(self) -> list[Array | int]:
        """The lowered function's parameters, in order."""
        parameters = [
            self.sizes[parameter] if isinstance(parameter, str) else self.buffers[parameter.name]
            for parameter in self.signature.parameters
        ]
        return [*parameters, self.scratch] if self.signature.scratch else parameters

    def valid_region(self, port: TilePort, flat: Array | None = None) -> Array:
        """The port's valid region, as a 2-D view of its buffer or of an array laid out like it."""
        flat = self.buffers[port.name] if flat is None else flat
        _, cols, valid_rows, valid_cols = port.extents(self.sizes)
        strides = (cols * flat.itemsize, flat.itemsize)
        return np.lib.stride_tricks.as_strided(flat, (valid_rows, valid_cols), strides)


Runner = Callable[[Call], None]
"""Runs one function on one engine, filling in the call's results."""
