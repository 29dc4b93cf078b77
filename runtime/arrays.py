"""Whatever a user passes as an array, turned into clean NumPy bits."""

import operator
import sys
from collections import UserList, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import numpy as np

from tilehist.runtime.call import Array, unsigned_dtype
from tilehist.runtime.columns import check_columns, columns_to_join, in_own_type
from tilehist.runtime.elements import ELEMENTS, Element, Kind
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.locks import import_late

_BY_NUMPY_NAME = {element.numpy_name: element for element in ELEMENTS.values()}
_BY_NUMPY_NAME["bool"] = ELEMENTS["ui8"]
_BF16_BITS = np.dtype([("bfloat16", np.uint16)])
_LISTS = (list, tuple, deque, range, UserList)
_NUMBERS = (int, float, np.generic)
_EXACT_IN_FLOAT64 = 2**53


@cache
def element_of_dtype(dtype: np.dtype[Any]) -> Element | None:
    return ELEMENTS["bf16"] if dtype == _BF16_BITS else _BY_NUMPY_NAME.get(dtype.name)


def dtype_for_bits(dtype: np.dtype[Any], element: Element) -> np.dtype[Any]:
    """A type that tells its element, even where bfloat16 came as uint16 for want of ml_dtypes."""
    return dtype if element_of_dtype(dtype) == element else _BF16_BITS


def as_numbers(values: Any) -> Any:
    """Elements of that type are widened, exactly, since NumPy cannot compute on them."""
    if values.dtype != _BF16_BITS:
        return values
    return (values.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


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
        numbers = _from_sequence(value, name, may_round=element.kind is Kind.FLOAT)
        return _convert(numbers, element, name)
    array, found = as_array(value, name)
    if found != element and (found.name, element.name) != ("ui16", "bf16"):
        raise Error(f"{name} has {array.dtype} elements; expected {element.numpy_name}")
    return array


def as_integer(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        message = f"{name} must be an integer, found {type(value).__name__}"
        raise error_like(TypeError, message) from None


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


@contextmanager
def _reading(name: str, expected: str) -> Generator[None]:
    """Makes our error of whatever another library raises as it hands over its elements."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except BaseException as error:
        # A panic in Rust, as of Polars, is no `Exception`, and each library has its own class.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise Error(f"{name} must be {expected}: {error}") from None


def _from_tensor(tensor: Any, name: str) -> tuple[Array, Element]:
    with _reading(name, "a tensor in CPU memory that NumPy can read"):
        check_columns(tensor, name)
        if hasattr(tensor, "detach"):
            tensor = tensor.detach()
        # DLPack would hand out whatever lies behind a masked or other wrapping tensor.
        if hasattr(tensor, "data_ptr") and tensor.numel() and not tensor.data_ptr():
            raise TypeError(f"a {type(tensor).__name__} does not hold its own elements")
        if str(getattr(tensor, "dtype", "")) == "torch.bfloat16":  # NumPy's DLPack has no bf16.
            bits = np.from_dlpack(tensor.view(sys.modules["torch"].int16))
            return bits.view(dtype_of_element(ELEMENTS["bf16"])), ELEMENTS["bf16"]
        if hasattr(tensor, "resolve_neg"):  # DLPack would drop PyTorch's lazy negation.
            tensor = tensor.resolve_neg()
        array = _exported(tensor)
    return as_array(array, name)


def _exported(tensor: Any) -> Array:
    try:
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError, ValueError, DeprecationWarning):
        # DLPack declines JAX's bfloat16 and Arrow's packed bools, which `__array__` gives.
        if not hasattr(tensor, "__array__"):
            raise
        return np.asarray(tensor)


def _from_sequence(value: Any, name: str, *, may_round: bool = False) -> Array:
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    with _reading(name, "a rectangular array of numbers"):
        return _gathered(value, name, may_round)


def _gathered(value: Any, name: str, may_round: bool) -> Array:
    """Each part of a list or table is read in its own type, before they are given a common one."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, _LISTS):
        parts = cast(Sequence[Any], value)
        kinds = set(map(type, parts))
        if not all(issubclass(kind, _NUMBERS) for kind in kinds):
            parts = [_gathered(part, f"{name}[{n}]", may_round) for n, part in enumerate(parts)]
        if may_round or kinds == {float}:
            return np.asarray(parts)
        return _joined(parts, name, lambda n: f"{name}[{n}]")
    if columns := columns_to_join(value, name):
        parts = [as_array(column, column_name)[0] for column_name, column in columns]
        return _joined(parts, name, lambda n: columns[n][0]).swapaxes(0, 1)
    check_columns(value, name)
    return np.asarray(in_own_type(value))


def _joined(parts: Sequence[Any], name: str, name_of: Callable[[int], str]) -> Array:
    """NumPy rounds 64-bit integers to float64 if they meet a float, or the other signedness."""
    joined = np.asarray(parts)
    if joined.dtype != np.float64 or not _has_large(joined):
        return joined
    is_float = [np.asarray(part).dtype.kind not in "biu" for part in parts]
    if not any(is_float):
        negative = [n for n, part in enumerate(parts) if np.min(part) < 0]
        huge = [n for n, part in enumerate(parts) if int(np.max(part)) >= 2**63]
        if negative and huge:
            places = f"{name_of(negative[0])} and {name_of(huge[0])}"
            raise Error(f"{name} holds integers that no one 64-bit type can hold, in {places}")
        return np.asarray(parts, np.int64 if negative else np.uint64)
    for n in (n for n in range(len(parts)) if not is_float[n] and _has_large(joined[n])):
        for number in map(int, np.asarray(parts[n]).flat):
            if float(number) != number:
                raise Error(
                    f"{name_of(n)} holds {number}, which would be rounded to go with the floats of "
                    f"{name_of(is_float.index(True))}; convert them to one type, or pass each alone"
                )
    return joined


def _has_large(floats: Array) -> bool:
    """Whether any is so large that it may be a rounded integer. `fmin` and `fmax` skip NaNs."""
    least, greatest = (pick.reduce(floats, axis=None, initial=0) for pick in (np.fmin, np.fmax))
    return max(-least, greatest) >= _EXACT_IN_FLOAT64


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
