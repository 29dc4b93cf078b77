"""Whatever a user passes as an array, turned into clean NumPy bits."""

import operator
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, cast

import numpy as np

from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.columns import in_own_type, refuse_missing
from tilehist.runtime.elements import ELEMENTS, Element, Kind
from tilehist.runtime.errors import Error
from tilehist.runtime.locks import import_late

_BY_NUMPY_NAME = {element.numpy_name: element for element in ELEMENTS.values()}
_BY_NUMPY_NAME["bool"] = ELEMENTS["ui8"]
_LISTS = (list, tuple, deque)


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
    elif hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
        return _from_tensor(value, name)
    else:
        array = _from_sequence(value, name)
    element = element_of_dtype(array.dtype)
    if element is None:
        known = ", ".join(_BY_NUMPY_NAME)
        raise Error(f"{name} has elements of type {array.dtype}; expected one of: {known}")
    if array.dtype.kind == "b":
        array = _with_true_as_one(array)
    elif not (array.dtype.isnative and array.flags.aligned):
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


def _with_true_as_one(flags: Array) -> Array:
    """NumPy takes any byte but 0 as True, and Pillow's masks hold 255. Kernels see the bytes."""
    distinct = tuple(slice(None if stride else 1) for stride in flags.strides)  # Of a broadcast.
    stored = flags.view(np.uint8)[distinct]
    return flags if stored.max(initial=0) <= 1 else np.broadcast_to(stored != 0, flags.shape)


def _from_tensor(tensor: Any, name: str) -> tuple[Array, Element]:
    refuse_missing(tensor, name)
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
        array = _exported(tensor)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Error(f"{name} must be a tensor in CPU memory that NumPy can read: {error}") from None
    return as_array(array, name)


def _exported(tensor: Any) -> Array:
    try:
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError, ValueError, DeprecationWarning):
        # DLPack declines JAX's bfloat16 and Arrow's packed bools, which `__array__` gives.
        if not hasattr(tensor, "__array__"):
            raise
        return np.asarray(tensor)


def _from_sequence(value: Any, name: str) -> Array:
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    try:
        for part in _parts(value):
            refuse_missing(part, name)
        array = np.asarray(in_own_type(value))
    except Error:
        raise
    except (RuntimeError, TypeError, ValueError) as error:
        raise Error(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype == np.float64 and isinstance(value, _LISTS) and array.size:
        return _without_rounding(value, array, name)
    return array


def _parts(value: Any) -> Iterator[Any]:
    """What lies inside nested lists. Of a list of numbers, just one of each type."""
    if not isinstance(value, _LISTS):
        yield value
        return
    items = cast(Sequence[Any], value)
    types = set(map(type, items))
    if all(kind in (bool, int, float) or issubclass(kind, np.number) for kind in types):
        yield from (kind() for kind in types)
    else:
        for item in items:
            yield from _parts(item)


def _without_rounding(value: Any, floats: Array, name: str) -> Array:
    """NumPy makes floats of integers if some are beyond int64, or uint64 meets a signed type."""
    is_exact = floats.min() > -(2**53) and floats.max() < 2**53
    if is_exact or any(np.asarray(part).dtype.kind not in "biu" for part in _parts(value)):
        return floats
    exact = np.asarray(value, dtype=object)
    if exact.min() < 0 and exact.max() >= 2**63:
        raise Error(f"{name} holds integers that no one 64-bit type can hold")
    return exact.astype(np.int64 if exact.min() < 0 else np.uint64)


def _convert(numbers: Array, element: Element, name: str) -> Array:
    if element_of_dtype(numbers.dtype) == element and numbers.dtype == dtype_of_element(element):
        return numbers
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
