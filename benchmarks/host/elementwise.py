"""
`hist.map` and `hist.reduce` as NumPy code gives them, with run-time sizes, in milliseconds.

Ours is the time of the kernel, on inputs that have been checked and a result that is allocated.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numba
import numpy as np
from timing import Array, Contender, race

from tilehist import source
from tilehist.program import Function
from tilehist.runtime.elements import ELEMENTS
from tilehist.runtime.inputs import bind, results_of
from tilehist.targets import find_target
from tilehist.targets.options import Options

_NAMES = {element.numpy_name: name for name, element in ELEMENTS.items()}


@dataclass(frozen=True)
class Case:
    inputs: list[Array]
    op: str
    """Its text, with `TYPES` for the types."""
    numpy: Callable[..., Array]
    numba: Callable[..., Array] | None


def _tile(array: Array) -> str:
    rows, cols = (1 if size == 1 else "?" for size in array.shape)
    return f"!hist.tile<{rows}x{cols}x{_NAMES.get(array.dtype.name, 'ui8')}>"


def _text(case: Case, result: Array) -> str:
    arguments = ", ".join(f"%a{n}: {_tile(array)}" for n, array in enumerate(case.inputs))
    types = f": ({', '.join(map(_tile, case.inputs))}) -> {_tile(result)}"
    body = f"{case.op.replace('TYPES', types)} func.return %r : {_tile(result)}"
    return f"func.func @f({arguments}) -> {_tile(result)} {{ {body} }}"


def _stretch(image: Array) -> Case:
    op = """%r = hist.map %a0 TYPES (%x: i8) {
      %zero = arith.constant 0.0 : f64
      %low = arith.constant 17.0 : f64
      %gain = arith.constant 1.3 : f64
      %top = arith.constant 255.0 : f64
      %0 = arith.uitofp %x : i8 to f64
      %1 = arith.subf %0, %low : f64
      %2 = arith.mulf %1, %gain : f64
      %3 = arith.maximumf %2, %zero : f64
      %4 = arith.minimumf %3, %top : f64
      %5 = arith.fptosi %4 : f64 to i32
      %6 = arith.trunci %5 : i32 to i8
      hist.yield %6 : i8
    }"""
    fused = numba.vectorize(["u1(u1)"])(lambda x: min(max((x - 17.0) * 1.3, 0.0), 255.0))
    return Case([image], op, lambda x: np.clip((x - 17.0) * 1.3, 0, 255).astype(np.uint8), fused)


def _mask(labels: Array) -> Case:
    op = """%r = hist.map %a0 TYPES (%x: i64) {
      %classes = arith.constant 21 : i64
      %0 = arith.cmpi ult, %x, %classes : i64
      %1 = arith.extui %0 : i1 to i8
      hist.yield %1 : i8
    }"""
    fused = numba.vectorize(["b1(i8)"])(lambda x: (x >= 0) & (x < 21))
    return Case([labels], op, lambda x: (x >= 0) & (x < 21), fused)


@numba.njit
def _subtract(x: Array, y: Array) -> Array:
    out = np.empty_like(x)
    if x.shape == y.shape:
        flat, left, right = out.reshape(-1), x.reshape(-1), y.reshape(-1)
        for i in range(flat.size):
            flat[i] = left[i] - right[i]
    elif len(y) == 1:
        for row in range(x.shape[0]):
            for col in range(x.shape[1]):
                out[row, col] = x[row, col] - y[0, col]
    else:
        for row in range(x.shape[0]):
            same = y[row, 0]
            for col in range(x.shape[1]):
                out[row, col] = x[row, col] - same
    return out


def _difference(x: Array, y: Array) -> Case:
    bits = 8 * x.itemsize
    widen, narrow = ("extf", "truncf") if bits == 16 else ("bitcast", "bitcast")
    own = "f16" if bits == 16 else "i32"
    as_own = "arith.bitcast {0} : i16 to f16" if bits == 16 else "arith.ori {0}, {0} : i32"
    as_bits = "arith.bitcast %5 : f16 to i16" if bits == 16 else "arith.ori %5, %5 : i32"
    op = f"""%r = hist.map %a0, %a1 TYPES (%x: i{bits}, %y: i{bits}) {{
      %0 = {as_own.format("%x")}
      %1 = {as_own.format("%y")}
      %2 = arith.{widen} %0 : {own} to f32
      %3 = arith.{widen} %1 : {own} to f32
      %4 = arith.subf %2, %3 : f32
      %5 = arith.{narrow} %4 : f32 to {own}
      %6 = {as_bits}
      hist.yield %6 : i{bits}
    }}"""
    return Case([x, y], op, np.subtract, None if bits == 16 else _subtract)


def _reduction(x: Array, by: str, axis: int) -> Case:
    numpy = partial({"add": np.sum, "max": np.max}[by], axis=axis, keepdims=True)
    dtype = numpy(x[:1, :1]).dtype
    join = numba.njit((lambda a, b: a + b) if by == "add" else (lambda a, b: np.maximum(a, b)))
    start = dtype.type(0 if by == "add" else -np.inf if dtype.kind == "f" else np.iinfo(dtype).min)

    @numba.njit
    def loops(x: Array) -> Array:
        if axis == 0:
            out = np.full((1, x.shape[1]), start, dtype)
            for row in range(x.shape[0]):
                for col in range(x.shape[1]):
                    out[0, col] = join(out[0, col], x[row, col])
        else:
            out = np.empty((x.shape[0], 1), dtype)
            for row in range(x.shape[0]):
                total = start
                for col in range(x.shape[1]):
                    total = join(total, x[row, col])
                out[row, 0] = total
        return out

    op = f"%r = hist.reduce %a0 by {by} axis {axis} TYPES"
    return Case([x], op, numpy, None if dtype == np.float16 else loops)


def _count_above(x: Array) -> Case:
    op = """%flags = hist.map %a0 : (!hist.tile<?x?xf32>) -> !hist.tile<?x?xui8> (%bits: i32) {
      %x = arith.bitcast %bits : i32 to f32
      %half = arith.constant 0.5 : f32
      %0 = arith.cmpf ogt, %x, %half : f32
      %1 = arith.extui %0 : i1 to i8
      hist.yield %1 : i8
    }
    %r = hist.reduce %flags by add axis 1 : (!hist.tile<?x?xui8>) -> !hist.tile<?x1xsi64>"""

    @numba.njit
    def loops(x: Array) -> Array:
        out = np.empty((x.shape[0], 1), np.int64)
        for row in range(x.shape[0]):
            count = 0
            for col in range(x.shape[1]):
                count += x[row, col] > np.float32(0.5)
            out[row, 0] = count
        return out

    return Case([x], op, lambda x: (x > 0.5).sum(axis=1, keepdims=True), loops)


def cases() -> dict[str, Callable[[], Case]]:
    rng = np.random.default_rng(0)

    def data(dtype: str, rows: int, cols: int) -> Array:
        if dtype.startswith("f"):
            return rng.standard_normal((rows, cols)).astype(dtype)
        return rng.integers(0, 256, (rows, cols)).astype(dtype)

    found = {
        "stretch, u8 to f64 to u8, 1080x1920": lambda: _stretch(data("u1", 1080, 1920)),
        "stretch, u8 to f64 to u8, 700000x3": lambda: _stretch(data("u1", 700_000, 3)),
        "mask of int64, 1x2000000": lambda: _mask(data("i8", 1, 2_000_000)),
        "mask of int64, 3000000x1": lambda: _mask(data("i8", 3_000_000, 1)),
        "difference, f32, 1x2000000": lambda: _difference(*data("f4", 2, 2_000_000)[:, None]),
        "difference, f16, 1x2000000": lambda: _difference(*data("f2", 2, 2_000_000)[:, None]),
        "count above, f32, 200000x10": lambda: _count_above(data("f4", 200_000, 10)),
        "count above, f32, 20x100000": lambda: _count_above(data("f4", 20, 100_000)),
    }
    for rows, cols in ((700_000, 3), (200_000, 10), (20_000, 100)):
        for what, shape in (("row", (1, cols)), ("column", (rows, 1))):
            found[f"less a {what}, f32, {rows}x{cols}"] = lambda shapes=((rows, cols), shape): (
                _difference(*(data("f4", *shape) for shape in shapes))
            )
    for by, dtype, axis, rows, cols in (
        *(("add", "u1", 1, *shape) for shape in ((1, 4_000_000), (10_000, 300), (700_000, 3))),
        *(("add", "i8", 1, *shape) for shape in ((1, 2_000_000), (200_000, 10))),
        *(("max", dtype, 1, 1, 2_000_000) for dtype in ("u1", "f2", "f4", "f8")),
        *(("max", "f4", 1, *shape) for shape in ((200_000, 10), (20_000, 100))),
        *(("add", "u1", 0, *shape) for shape in ((2048, 2048), (700_000, 3))),
        *(("max", "f4", 0, *shape) for shape in ((1024, 2048), (200_000, 10))),
        ("add", "i8", 0, 8, 250_000),
    ):
        name = f"{by}, axis {axis}, {np.dtype(dtype).name}, {rows}x{cols}"
        found[name] = lambda case=(dtype, rows, cols), how=(by, axis): _reduction(data(*case), *how)
    return found


def _kernel(text: str, inputs: list[Array], cpu: str | None) -> Contender:
    function = Function(source.parse(text), "f", find_target("host"), Options(cpu=cpu))
    call = bind(function.signature, inputs)
    (result,) = results_of(call)
    return lambda: function.engine.run(call) or result


def measure(wanted: str, cpus: dict[str, str | None]) -> Iterator[tuple[str, dict[str, float]]]:
    for name, make in cases().items():
        if not re.search(wanted, name):
            continue
        case = make()
        expected = case.numpy(*case.inputs)
        text = _text(case, expected)
        entries = {ours: [_kernel(text, case.inputs, cpu)] for ours, cpu in cpus.items()}
        peers = {"NumPy": case.numpy, "numba": case.numba}
        entries |= {who: [partial(way, *case.inputs)] for who, way in peers.items() if way}
        for who, (way,) in entries.items():
            np.testing.assert_array_equal(way(), expected, f"{who}, {name}")
        yield name, {who: 1e3 * seconds for who, seconds in race(entries).items()}
