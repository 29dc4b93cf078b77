"""Binary data files. A .npy or raw file is used where it lies, however large."""

import warnings
import zipfile
from io import BytesIO
from math import prod
from typing import Any

import numpy as np
from numpy.lib import format as npy

from tilehist.runtime.arrays import dtype_of_element
from tilehist.runtime.binding import check_memory
from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import Element
from tilehist.runtime.errors import Error, Location

Extents = tuple[int | None, ...]
"""The shape that an argument takes. None is any size."""

NPY_MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 1 << 16


def read_raw(content: memoryview, name: str, element: Element, shape: Extents) -> Array:
    """Little-endian elements in row-major order. Where the shape leaves a choice, one row."""
    count, spare = divmod(len(content), element.size)
    found = f"found {len(content):,} bytes of raw binary"
    if spare:
        raise Error(
            f"{found}; expected a multiple of {element.size} for {element.numpy_name} "
            f"(`head -c {len(content) - spare}` drops the last {spare})",
            Location(name),
        )
    fixed = prod(size for size in shape if size is not None)
    free = [axis for axis, size in enumerate(shape) if size is None]
    if count % fixed if free and fixed else count != fixed:
        spelled = " x ".join("?" if size is None else str(size) for size in shape) or "one"
        expected = f"{'a multiple of ' if free else ''}{fixed * element.size:,}"
        raise Error(
            f"{found}; expected {expected} for {spelled} {element.numpy_name}", Location(name)
        )
    sizes = [1 if size is None else size for size in shape]
    if free:
        sizes[free[-1]] = count // max(1, fixed)
    bits = np.frombuffer(content, f"<u{element.size}")
    native = bits.astype(unsigned_dtype(element.bits), copy=False)
    return native.view(dtype_of_element(element)).reshape(sizes)


def read_npy(content: memoryview, name: str, element: Element) -> Array:
    shape, fortran_order, dtype, start = _read_header(content, name)
    if dtype.hasobject:
        raise Error("it holds pickled Python objects, which are never loaded", Location(name))
    if dtype == np.dtype("V2") and element.name == "bf16":  # As NumPy saves ml_dtypes' bfloat16.
        dtype = dtype_of_element(element)
    found, expected = len(content) - start, prod(shape) * dtype.itemsize
    if found != expected:
        raise Error(
            f"found {found:,} bytes of data; expected {expected:,} for {dtype} of shape {shape}",
            Location(name),
        )
    try:
        return np.ndarray(shape, dtype, content, start, order="F" if fortran_order else "C")
    except (ValueError, TypeError):
        raise Error(f"no array can have its shape {shape}", Location(name)) from None


def starts_like_npz(start: bytes) -> bool:
    """Whether this is a zip archive whose first member is a .npy file."""
    name_length = int.from_bytes(start[26:28], "little")
    return start.startswith(b"PK\x03\x04") and start[30 : 30 + name_length].endswith(b".npy")


def read_npz(content: memoryview, name: str, member: str | None, element: Element) -> Array:
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
            entry = entries[_choose_member(list(entries), member, name)]
            check_memory(entry.file_size)
            unpacked = archive.read(entry)
    except (Error, MemoryError):
        raise
    except Exception as error:  # Each way of compressing fails with a kind of its own.
        raise Error(f"it is not a sound .npz file: {error}", Location(name)) from None
    return read_npy(memoryview(unpacked), name, element)


def _choose_member(members: list[str], wanted: str | None, name: str) -> str:
    if wanted is None and len(members) == 1:
        return members[0]
    if wanted in members:
        return wanted
    listed = ", ".join(members) or "none"
    if wanted is None and members:
        message = f"it holds several arrays ({listed}); name one, as in {name}:{members[0]}"
        raise Error(message, Location(name))
    raise Error(f"there is no such array; the file holds: {listed}", Location(name))


def _read_header(
    content: memoryview, name: str
) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """The shape, whether it is in Fortran order, the type, and where the data starts."""
    stream = BytesIO(content[:_LONGEST_HEADER])
    if not stream.getvalue().startswith(NPY_MAGIC):
        raise Error("it is not a .npy file: it does not start as one does", Location(name))
    try:
        first_version = npy.read_magic(stream) == (1, 0)
        with warnings.catch_warnings(action="ignore"):
            read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
            return *read(stream), stream.tell()
    except Exception:  # The header is Python source, and parsing that fails in many ways.
        raise Error("its .npy header is damaged", Location(name)) from None
