"""Results as the contents of a file, in the format that the file's name asks for."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from math import prod
from pathlib import PurePath
from typing import Any

import numpy as np

from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error, Location

_SEPARATOR_OF_SUFFIX = {".csv": ",", ".tsv": "\t", ".txt": " "}


def check_holds(path: str, results: int) -> None:
    if results != 1 and PurePath(path).suffix.lower() != ".npz":
        message = f"the function has {results} results, which only a .npz file can hold"
        raise Error(message, Location(path))


def encode(path: str, arrays: Mapping[str, Array]) -> str | bytes:
    check_holds(path, len(arrays))
    suffix, stream = PurePath(path).suffix.lower(), BytesIO()
    if suffix == ".npz":
        members: dict[str, Any] = {name: _storable(array) for name, array in arrays.items()}
        np.savez(stream, **members)
        return stream.getvalue()
    (array,) = arrays.values()
    if suffix in _SEPARATOR_OF_SUFFIX:
        return "".join(lines_of(array, _SEPARATOR_OF_SUFFIX[suffix]))
    if suffix in (".bin", ".raw"):
        return _storable(array).astype(_storable(array).dtype.newbyteorder("<")).tobytes()
    np.save(stream, _storable(array))
    return stream.getvalue()


def lines_of(array: Array, separator: str) -> Iterator[str]:
    """A line for each row. Floats get the fewest digits that read back as the same value."""
    array = np.atleast_2d(array)
    if array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    elif array.dtype.kind == "b":
        array = array.astype(np.uint8)
    for row in array.reshape(prod(array.shape[:-1]), array.shape[-1]):
        yield separator.join(map(str, row if array.dtype.kind == "f" else row.tolist())) + "\n"


def _storable(array: Array) -> Array:
    """NumPy's files have no bf16, so they get its bits."""
    return array.view(np.uint16) if array.dtype.name == "bfloat16" else array
