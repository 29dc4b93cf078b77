"""Checking a user's arrays against a signature. No engine sees an array that has not been here."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from tilehist.runtime import limits
from tilehist.runtime.arrays import as_elements, as_integer, dtype_of_element, rows_in_place
from tilehist.runtime.call import Array, Call, unsigned_dtype
from tilehist.runtime.errors import Error, error_like
from tilehist.runtime.resources import usable_memory
from tilehist.runtime.signature import SCRATCH_ALIGNMENT, IndexPort, Port, Signature, TilePort
from tilehist.runtime.sizes import Size


class InputError(Error):
    """One input does not suit its argument. `position` says which."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


def bind(signature: Signature, inputs: Sequence[Any]) -> Call:
    if len(inputs) != len(signature.arguments):
        wanted = "; ".join(map(str, signature.arguments))
        raise Error(f"expected {len(signature.arguments)} input(s) ({wanted}), found {len(inputs)}")
    sizes: dict[str, int] = {}
    buffers: dict[str, Array] = {}
    for position, (port, value) in enumerate(zip(signature.arguments, inputs, strict=True)):
        try:
            _bind_input(port, value, sizes, buffers)
        except Error as error:
            raise InputError(error.message, position) from None
    signature.check(sizes)

    counts = [rows * cols for rows, cols, _, _ in (p.extents(sizes) for p in signature.results)]
    scratch_bytes = signature.scratch_bytes(sizes)
    sized = zip(signature.results, counts, strict=True)
    check_memory(scratch_bytes + sum(port.element.size * count for port, count in sized))
    for port, count in zip(signature.results, counts, strict=True):
        buffers[port.name] = np.zeros(count, unsigned_dtype(port.element.bits))
    return Call(signature, sizes, buffers, new_scratch(scratch_bytes))


def results_of(call: Call) -> list[Array]:
    return [
        call.buffers[port.name]
        .view(dtype_of_element(port.element))
        .reshape(port.extents(call.sizes)[:2])
        for port in call.signature.results
    ]


def checked(signature: Signature, results: list[Array]) -> list[Array]:
    """The results without the status, if the function has one. Raises what that reports."""
    if signature.checks and (status := results.pop().item()):
        raise signature.checks[min(int(status), len(signature.checks)) - 1].error()
    return results


def new_scratch(size: int) -> Array:
    raw = np.empty(size + SCRATCH_ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % SCRATCH_ALIGNMENT
    return raw[start : start + size]


def check_memory(size: int) -> None:
    """Refuse what cannot fit; the system would promise it, and then kill the process."""
    if size > usable_memory():
        message = f"this needs {size:,} bytes of memory, but there are {usable_memory():,}"
        raise error_like(MemoryError, message)


def _bind_input(port: Port, value: Any, sizes: dict[str, int], buffers: dict[str, Array]) -> None:
    if isinstance(port, IndexPort):
        single = value.reshape(()) if getattr(value, "size", None) == 1 else value
        sizes[port.name] = number = as_integer(single, port.name)
        if not 0 <= number <= limits.TILE_ELEMENTS:
            raise Error(f"{port.name} must be from 0 to {limits.TILE_ELEMENTS:,}, found {number}")
        return
    array = as_elements(value, port.element, port.name).view(unsigned_dtype(port.element.bits))
    if port.dims:
        _bind_dims(port, array.shape, sizes)
        check_memory(array.nbytes)
        buffers[port.name] = np.ascontiguousarray(array).reshape(-1)
        return
    matrix = _as_matrix(array, port)
    shape = port.shape
    rows = _bind_extent(shape.rows, shape.valid_rows, matrix.shape[0], sizes)
    cols = _bind_extent(shape.cols, shape.valid_cols, matrix.shape[1], sizes)
    if rows is None or cols is None:
        raise Error(f"{port.name} has shape {array.shape}; expected {_expected(port)}")
    if 0 in matrix.strides:  # A broadcast view can stand for more than any memory.
        check_memory(matrix.nbytes)

    if isinstance(shape.cols, str) and shape.cols != shape.valid_cols and len(matrix) == rows > 0:
        # The stored columns are only a pitch, so a view can be read where it lies.
        matrix, sizes[shape.cols] = rows_in_place(matrix)
        reach = (rows - 1) * sizes[shape.cols] + cols
        buffers[port.name] = np.lib.stride_tricks.as_strided(matrix, (reach,), (matrix.itemsize,))
    elif matrix.shape == (rows, cols):
        buffers[port.name] = np.ascontiguousarray(matrix).reshape(-1)
    else:
        check_memory(rows * cols * matrix.itemsize)
        stored = np.zeros((rows, cols), matrix.dtype)
        stored[: matrix.shape[0], : matrix.shape[1]] = matrix
        buffers[port.name] = stored.reshape(-1)


def _bind_dims(port: TilePort, shape: tuple[int, ...], sizes: dict[str, int]) -> None:
    """A vector may also come as a matrix of one row or column, as it does from a file."""
    found = (prod(shape),) if len(port.dims) == 1 and len(shape) == 2 and 1 in shape else shape
    known = [f"{name} = {sizes[name]}" for name in port.run_time_sizes if name in sizes]
    if len(found) != len(port.dims) or any(
        size != (sizes.setdefault(dim, size) if isinstance(dim, str) else dim)
        for dim, size in zip(port.dims, found, strict=True)
    ):
        expected = ", with ".join([f"({', '.join(map(str, port.dims))})", *known[:1]])
        raise Error(f"{port.name} has shape {shape}; expected {', '.join([expected, *known[1:]])}")


def _as_matrix(array: Array, port: TilePort) -> Array:
    """A vector is one row, or one column where the tile has only that."""
    if array.ndim == 2:
        return array
    if array.ndim > 2:
        raise Error(f"{port.name} has shape {array.shape}; expected {_expected(port)}")
    return array.reshape((array.size, 1) if port.shape.cols == 1 else (1, array.size))


def _bind_extent(stored: Size, valid: Size, found: int, sizes: dict[str, int]) -> int | None:
    """Take `found` as one of the input's extents. Returns the stored extent, if it fits."""
    sizes.update({size: found for size in (stored, valid) if isinstance(size, str)})
    if isinstance(stored, str):
        return found if isinstance(valid, str) or valid <= found else None
    return stored if found == stored or (isinstance(valid, str) and found < stored) else None


def _expected(port: TilePort) -> str:
    def extent(stored: Size, valid: Size) -> str:
        if isinstance(stored, str):
            return "any" if isinstance(valid, str) else f"at least {valid}"
        return f"at most {stored}" if isinstance(valid, str) else str(stored)

    shape = port.shape
    return f"({extent(shape.rows, shape.valid_rows)}, {extent(shape.cols, shape.valid_cols)})"
