"""Binary data files. A .npy or raw file is used where it lies, however large."""

from io import BytesIO
from math import prod
from mmap import mmap
from typing import Any

import numpy as np

from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element
from tilehist.runtime.errors import Error
from tilehist.runtime.inputs import check_memory

Extents = tuple[int | None, ...]
"""The shape that an argument takes. None is any size."""
_FLOAT8 = "it holds float8 or a like type of ml_dtypes, which no tile has; save it as float32"
_CAUSES = {"'<f1'": _FLOAT8, "mmap length": "it is cut short"}


def read_raw(content: memoryview, element: Element, shape: Extents) -> Array:
    """Little-endian elements in row-major order. Where the shape leaves a choice, one row."""
    sizes = [1 if size is None else size for size in shape]
    step, free = prod(sizes) * element.size, [n for n, size in enumerate(shape) if size is None]
    if free:
        sizes[free[-1]] = len(content) // max(1, step)
    if prod(sizes) * element.size != len(content):
        spelled = " x ".join("?" if size is None else str(size) for size in shape) or "one"
        expected = f"{'a multiple of ' if free else ''}{step:,} for {spelled} {element.numpy_name}"
        raise Error(f"found {len(content):,} bytes of raw binary; expected {expected}")
    bits = np.frombuffer(content, f"<u{element.size}").astype(f"=u{element.size}", copy=False)
    return bits.view(dtype_of_element(element)).reshape(sizes)


def read_numpy(content: memoryview, path: str, member: str | None, element: Element) -> Array:
    """The array of a .npy file, or one of a .npz file's. `np.load` refuses pickles."""
    stream = None if isinstance(content.obj, mmap) else BytesIO(content)
    try:
        found: Any = np.load(stream or path, None if stream else "r")
        if hasattr(found, "files"):
            with found as archive:
                member = _choose_member(archive.files, member, path)
                check_memory(archive.zip.infolist()[archive.files.index(member)].file_size)
                found = archive[member]
        elif len(content) > (stream.tell() if stream else found.offset + found.nbytes):
            raise Error("more follows its first array; save several arrays with np.savez")
    except Error:
        raise
    except Exception as error:  # Parsing a header and unpacking each fail in many ways.
        cause = next((cause for sign, cause in _CAUSES.items() if sign in str(error)), error)
        raise Error(f"NumPy cannot read it: {cause}") from None
    array: Array = np.asarray(found)
    if array.dtype == "V1":
        raise Error(_FLOAT8)
    is_bfloat16 = array.dtype == "V2" and element.name == "bf16"
    return array.view(dtype_of_element(element)) if is_bfloat16 else array


def _choose_member(members: list[str], wanted: str | None, path: str) -> str:
    if wanted in members or (wanted is None and len(members) == 1):
        return wanted or members[0]
    example = f"; name one, as in {path}:{members[0]}" if members else ""
    raise Error(f"it holds the arrays ({', '.join(members)}){example}")
