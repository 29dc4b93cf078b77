"""Whatever a user passes as an array, turned into clean NumPy bits."""

import operator
import sys
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any, cast

import numpy as np

from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.elements import ELEMENTS, Element, Kind
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import import_late

_BY_NUMPY_NAME = {element.numpy_name: element for element in ELEMENTS.values()}
_BY_NUMPY_NAME["bool"] = ELEMENTS["ui8"]


@cache
def element_of_dtype(dtype: np.dtype[Any]) -> Element | None:
    return _BY_NUMPY_NAME.get(dtype.name)


@cache
def dtype_of_element(element: Element) -> np.dtype[Any]:
    """NumPy has no bf16 of its own, so without ml_dtypes that is its bits, as uint16."""
    if element.name != "bf16":
        return np.dtype(element.numpy_name)
    try:
        return np.dtype(import_late("ml_dtypes").bfloat16)
    except ImportError:
        return np.dtype(np.uint16)


def as_array(value: Any, name: str) -> tuple[Array, Element]:
    """An aligned array in native byte order, with any strides, and its element type."""
    if type(value) is np.ndarray:
        array: Array = value
    elif isinstance(value, np.ndarray):
        array = _without_mask(cast(Array, value), name)
    elif hasattr(value, "__dlpack__"):
        return _from_tensor(value, name)
    else:
        array = _from_sequence(value, name)
    element = element_of_dtype(array.dtype)
    if element is None:
        known = ", ".join(_BY_NUMPY_NAME)
        raise Error(f"{name} has elements of type {array.dtype}; expected one of: {known}")
    if not (array.dtype.isnative and array.flags.aligned):
        bits = array.view(unsigned_dtype(element.bits).newbyteorder(array.dtype.byteorder))
        array = bits.astype(unsigned_dtype(element.bits)).view(array.dtype.newbyteorder("="))
    return array, element


def as_elements(value: Any, element: Element, name: str) -> Array:
    """An array of exactly `element`. Only Python's own numbers, having no width, are converted."""
    if isinstance(value, list | tuple | range | int | float):
        return _convert(_from_sequence(value, name), element, name)
    array, found = as_array(value, name)
    if found != element and (found.name, element.name) != ("ui16", "bf16"):
        raise Error(f"{name} has {array.dtype} elements; expected {element.numpy_name}")
    return array


def as_integer(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise Error(f"{name} must be an integer, found {type(value).__name__}") from None


def rows_in_place(matrix: Array) -> tuple[Array, int]:
    """A matrix with contiguous rows, copied only if it must be, and the elements between rows."""
    rows, cols = matrix.shape
    if not matrix.flags.c_contiguous:
        pitch, spare = divmod(matrix.strides[0], matrix.itemsize)
        if (cols == 1 or matrix.strides[1] == matrix.itemsize) and pitch >= cols and not spare:
            return matrix, pitch if rows > 1 else cols
        matrix = np.ascontiguousarray(matrix)
    return matrix, cols


def _without_mask(array: Array, name: str) -> Array:
    # Importing numpy.ma is slow, and if nobody has, this is no masked array.
    if "numpy.ma" in sys.modules and np.ma.is_masked(array):
        raise Error(
            f"{name} has masked elements, which would be counted like any other; "
            "pass its .compressed() or .filled(value)"
        )
    return np.asarray(array)


def _from_tensor(tensor: Any, name: str) -> tuple[Array, Element]:
    if hasattr(tensor, "detach"):
        tensor = tensor.detach()
    try:
        # DLPack would hand out whatever lies behind a masked or other wrapping tensor.
        if hasattr(tensor, "data_ptr") and tensor.numel() and not tensor.data_ptr():
            raise TypeError(f"a {type(tensor).__name__} does not hold its own elements")
        if str(getattr(tensor, "dtype", "")) == "torch.bfloat16":  # NumPy's DLPack has no bf16.
            bits = np.from_dlpack(tensor.view(sys.modules["torch"].int16))
            return bits.view(dtype_of_element(ELEMENTS["bf16"])), ELEMENTS["bf16"]
        if hasattr(tensor, "resolve_neg"):  # DLPack would drop PyTorch's lazy negation.
            tensor = tensor.resolve_neg()
        return as_array(np.from_dlpack(tensor), name)
    except (BufferError, RuntimeError, TypeError) as error:
        raise Error(f"{name} must be a tensor in CPU memory that NumPy can read: {error}") from None


def _from_sequence(value: Any, name: str) -> Array:
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    _refuse_masked_rows(value, name)
    try:
        array = np.asarray(value)
    except (RuntimeError, TypeError, ValueError) as error:
        raise Error(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind == "f" and isinstance(value, list | tuple) and array.size:
        # NumPy rounds a list that mixes small integers with ones beyond int64.
        exact = np.asarray(value, dtype=object)
        if abs(array).max() >= 2.0**63 and all(isinstance(n, int) for n in exact.flat):
            if exact.min() < 0:
                raise Error(f"{name} holds integers that no one 64-bit type can hold")
            return exact.astype(np.uint64)
    return array


def _refuse_masked_rows(value: Any, name: str) -> None:
    if "numpy.ma" in sys.modules and isinstance(value, list | tuple | deque):
        for part in cast(Sequence[Any], value):
            if isinstance(part, np.ndarray):
                _without_mask(part, name)  # pyright: ignore[reportUnknownArgumentType]
            elif isinstance(part, list | tuple | deque):
                _refuse_masked_rows(part, name)


def _convert(numbers: Array, element: Element, name: str) -> Array:
    if numbers.dtype.kind not in "biuf":
        raise Error(f"{name} must hold numbers that fit {element.numpy_name}")
    if element.name == "bf16" and dtype_of_element(element) == np.uint16:
        raise Error(f"{name}: turning numbers into bfloat16 needs the package ml_dtypes")
    with np.errstate(all="ignore"):
        converted = numbers.astype(dtype_of_element(element))
    if element.kind is Kind.FLOAT:
        changed = np.isinf(converted) & ~np.isinf(numbers)
    else:
        changed = converted != numbers
    if changed.any():
        place = [int(position) for position in np.argwhere(changed)[0]]
        found = numbers[tuple(place)]
        raise Error(f"{name}{place or ''} is {found}, which does not fit {element.numpy_name}")
    return converted
