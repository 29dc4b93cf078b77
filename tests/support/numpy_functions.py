"""
Seeded random NumPy functions over all that can be traced, as Python source with inputs.

A function grows a line at a time, and NumPy runs each line as it is written. A line is dropped if
NumPy refuses it, so the tracer has no say in what is tried. Which NaN or zero an operation gives is
open, so only integers and the inputs have their bits viewed.
"""

import random
import warnings
from dataclasses import dataclass

import numpy as np
from ml_dtypes import bfloat16

import tilehist

from support.cases import DTYPES

TYPES = [np.dtype(bool), *map(np.dtype, DTYPES.values())]
SCOPE = {"np": np, "tilehist": tilehist, "nan": np.nan, "inf": np.inf}
SCOPE |= {dtype.name: dtype for dtype in TYPES}
INTEGERS = [0, 1, -1, 2, 3, -3, 7, 8, 15, 16, 31, 33, 63, 64, 65, 100, 127, -128, 255, 256, 2049]
INTEGERS += [2**15, -(2**15), 2**24 + 1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1]
FLOATS = [0.0, -0.0, 0.1, 0.5, -1.0, 1.0, 2.5, 127.0, 1e-7, -1e-40, 1e10, 2.0**53, 2.0**63]
FLOATS += [np.nan, np.inf, -np.inf]
OPERATORS = ["+", "-", "*", "//", "//", "%", "%", "&", "|", "^", "<<", ">>"]


def is_float(array):
    return array.dtype.kind == "f" or array.dtype == bfloat16


def awkward(rng, shape, dtype):
    """Random bits, mixed with the numbers at which arithmetic changes its ways."""
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    bits = rng.integers(0, 256**dtype.itemsize, shape, f"u{dtype.itemsize}")
    bits >>= rng.integers(0, 8 * dtype.itemsize, shape, bits.dtype) * (rng.random(shape) < 0.3)
    if is_float(np.zeros(0, dtype)):
        special = np.array(FLOATS).astype(dtype)
    else:
        edges = [np.iinfo(dtype).min, np.iinfo(dtype).max, -1, 0]
        special = np.array([n % 2**64 for n in INTEGERS + 3 * edges], np.uint64).astype(dtype)
    chosen = rng.choice(special.view(bits.dtype), shape)
    return np.where(rng.random(shape) < 0.6, chosen, bits).view(dtype)


@dataclass
class NumPyFunction:
    source: str
    function: object
    inputs: list


class Writer:
    """Each `write_*` method returns an expression, or None where it has nothing to work on."""

    most_elements = 3000

    def __init__(self, seed):
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.pick = self.random.choice
        self.rows, self.cols = self.pick([1, 2, 3, 5]), self.pick([1, 3, 5, 8, 17, 33, 70])
        self.constants, self.variables = {}, {}
        self.unread, self.lines = set(), []

    def array(self, dtype=None, shape=None):
        rows, cols = self.rows, self.cols
        shapes = [(rows, cols)] * 7 + [(rows, 1), (1, cols), (1, 1), (cols,), (rows,), ()]
        shape = self.pick(shapes) if shape is None else shape
        return awkward(self.rng, shape, dtype or self.pick(TYPES))

    def tile(self, suits=lambda _: True):
        names = [name for name, value in self.variables.items() if suits(value)]
        name = self.pick(names[-2:] + names)  # With no names, the IndexError drops the line.
        return name, self.variables[name]

    def constant(self, array):
        self.constants[name := f"C{len(self.constants)}"] = array
        return name

    def operand(self):
        """A tile, a NumPy array or scalar, or a Python number."""
        return self.pick(
            [
                *[lambda: self.tile()[0]] * 4,
                lambda: self.constant(self.array()[()]),
                lambda: f"({self.pick([*INTEGERS, True])})",
                lambda: f"({self.pick(INTEGERS[:12] + FLOATS)})",
            ]
        )()

    def operands(self, count=2):
        names = [self.tile()[0], *(self.operand() for _ in range(count - 1))]
        return self.random.sample(names, count)

    def flag(self):
        return self.random.random() < 0.5

    def axis(self, array):
        return self.pick([-1, -1, array.ndim - 1, 0])

    def write_arithmetic(self):
        a, b = self.operands()
        forms = [f"{a} {operator} {b}" for operator in OPERATORS]
        forms += [f"np.minimum({a}, {b})", f"np.maximum({a}, {b})", f"divmod({a}, {b})[1]"]
        return self.in_integers(self.pick(forms))

    def write_floats(self):
        a, b = self.operands()
        forms = [f"{a} {operator} {b}" for operator in "+-*/"]
        forms += [f"np.{name}({a}, {b})" for name in ("minimum", "maximum")]
        forms += [f"np.{self.pick(['floor', 'ceil', 'rint', 'trunc'])}({self.tile(is_float)[0]})"]
        return form if is_float(self.evaluate(form := self.pick(forms))) else None

    def write_truncation(self):
        """What a type cannot hold converts differently on each CPU."""
        name, _ = self.tile(is_float)
        return f"np.where(abs({name}) < 127, abs({name}), False).astype({self.pick(TYPES[:9])})"

    def in_integers(self, expression):
        return None if is_float(self.evaluate(expression)) else expression

    def write_in_place(self):
        name, _ = self.tile(lambda x: not is_float(x) and x.ndim)
        return f"{name}.copy(); RESULT {self.pick(OPERATORS)}= {self.operand()}"

    def write_comparison(self):
        a, b = self.operands()
        return f"{a} {self.pick(['<', '<=', '==', '!=', '>=', '>'])} {b}"

    def write_logic(self):
        return f"np.logical_{self.pick(['and', 'or', 'xor'])}({', '.join(self.operands())})"

    def write_unary(self):
        forms = ["-{}", "~{}", "+{}", "abs({})", "np.isnan({})", "np.logical_not({})"]
        return self.pick(forms).format(self.tile()[0])

    def write_clip(self):
        low, high = (self.pick([self.operand(), self.operand(), "None"]) for _ in range(2))
        form = self.pick(["np.clip({}, {}, {})", "{}.clip({}, {})"])
        return self.in_integers(form.format(self.tile()[0], low, high))

    def write_where(self):
        return f"np.where({', '.join(self.operands(3))})"

    def write_astype(self):
        name, x = self.tile()
        kinds = [t for t in TYPES if t.kind not in "iu"] if is_float(x) else TYPES
        return f"{name}.astype({self.pick(kinds)})"

    def write_view(self):
        name, x = self.tile()
        if is_float(x) and name not in "xyz":
            return None
        return f"{name}.view({self.pick([t for t in TYPES[1:] if t.itemsize == x.itemsize])})"

    def write_reshape(self):
        forms = [".ravel()", ".flatten()", ".reshape(-1, 1)", f".reshape({self.cols}, -1)"]
        return self.tile()[0] + self.pick(forms)

    def write_reduction(self):
        name, x = self.tile()
        method = self.pick(["sum", "sum"] * (not is_float(x)) + ["min", "max", "any", "all"])
        keywords = f"axis={self.pick([None, 0, -1, x.ndim - 1])}, keepdims={self.flag()}"
        if method == "sum" and self.flag():
            keywords += f", dtype={self.pick(TYPES[:9])}"
        call = self.pick([f"{name}.{method}({keywords})", f"np.{method}({name}, {keywords})"])
        return f"{call} + False" if is_float(x) else call  # Either zero may be the extreme.

    def write_order(self):
        name, x = self.tile(lambda x: x.ndim and x.dtype != bfloat16)
        part = self.pick([":2", "-3:", "1:3", "0", "-1", "::-1", ":"])
        forms = [f"np.argsort({name}, kind='stable')", f"np.sort({name}, kind='stable')"]
        first = f"np.arg{self.pick(['min', 'max'])}({name}, {self.pick([None, self.axis(x)])})"
        return self.pick([first, *(f"{form}[..., {part}]" for form in forms)])

    def write_cumsum(self):
        name, x = self.tile(lambda x: not is_float(x) and x.ndim)
        return f"np.cumsum({name}, {self.axis(x)}, {self.pick([None, self.pick(TYPES[:9])])})"

    def write_slice(self):
        name, x = self.tile(lambda x: x.ndim)

        def part(size):
            start, stop = (self.pick(["", self.random.randint(-size - 1, size + 1)]) for _ in "ab")
            one, stepped = str(self.random.randint(-size, size)), self.pick(["::2", "::-1"])
            return self.pick([*[f"{start}:{stop}"] * 2, "1:", ":-1", ":", one, stepped])

        parts = list(map(part, x.shape))
        if self.random.random() < 0.3:
            parts.insert(self.random.randint(0, x.ndim), self.pick(["None", "..."]))
        return f"{name}[{', '.join(parts)}]" + self.pick(["", "", "", ".T"])

    def write_concatenate(self):
        name, x = self.tile(lambda x: x.ndim)
        others = [self.tile()[0], self.constant(self.array(shape=x.shape)), name]
        parts = [name, *self.random.sample(others, self.random.randint(0, 2))]
        return f"np.concatenate([{', '.join(parts)}], axis={self.axis(x)})"

    def write_take(self):
        name, picks = self.tile(lambda x: x.dtype.kind in "iu" and x.ndim)
        own = self.constant(self.array(shape=(1, self.pick([1, 7, 300]))[-picks.ndim :]))
        table = self.pick([own, self.tile()[0]])
        axis = self.axis(picks)
        length = self.evaluate(table).shape[axis]
        if not self.flag():  # The elements are seldom in range as they come.
            name = self.pick([f"{name} % {length}", f"{name} % {2 * length} - {length}"])
        return f"np.take_along_axis({table}, {name}, axis={axis})"

    def per_row(self, x, axis, low, high):
        """A keyword's value from `low` to `high`: one number, or a column that may be traced."""
        shape = np.zeros(x.shape).sum(axis, keepdims=self.flag()).shape
        fitting = [n for n, v in self.variables.items() if v.shape == shape and not is_float(v)]
        forms = [f"{name} % {high - low + 1} + {low}" for name in fitting * 3]
        column = self.rng.integers(low, high, shape, np.uint64, endpoint=True)
        return self.pick([*forms, self.constant(column), self.random.randint(low, high)])

    def keyed(self, shortest=0):
        name, x = self.tile(lambda x: x.ndim)
        axis = self.axis(x)
        lengths = self.per_row(x, axis, shortest, x.shape[axis]) if self.flag() else None
        return name, x, axis, f"lengths={lengths}, axis={axis}, target='scalar'"

    def write_histogram(self):
        name, x, axis, rest = self.keyed()
        byte = self.random.randrange(x.itemsize)
        prefix = self.per_row(x, axis, 0, 1) if self.flag() else None
        counts = f"cumulative={self.flag()}, dtype={self.pick([None, 'uint16', 'uint64'])}"
        return f"tilehist.histogram({name}, {byte}, {prefix}, {counts}, {rest})"

    def write_bincount(self):
        name, x = self.tile(lambda x: x.ndim and not is_float(x))
        bins, axis = self.pick([1, 5, 100, 384]), self.pick([None, self.axis(x)])
        return f"tilehist.bincount({name} % {bins}, minlength={bins}, axis={axis}, target='scalar')"

    def write_kth_value(self):
        k = self.pick([1, 1, 2, 3])
        name, _, _, rest = self.keyed(k)
        flags = f"largest={self.flag()}, keepdims={self.flag()}"
        return f"tilehist.kth_value({name}, {self.pick([k, k, [k, 1]])}, {flags}, {rest})"

    def write_topk(self):
        name, _, _, rest = self.keyed()
        flags = f"largest={self.flag()}, sorted={self.flag()}"
        part = self.pick(["values", "indices"])
        return f"tilehist.topk({name}, {self.pick([0, 1, 3, 5, 9])}, {flags}, {rest}).{part}"

    def write_argsort(self):
        name, x = self.tile(lambda x: x.ndim)
        keywords = f"descending={self.flag()}, axis={self.axis(x)}, target='scalar'"
        return f"tilehist.argsort({name}, {keywords})"

    def evaluate(self, expression):
        return eval(expression, SCOPE | self.constants | self.variables)

    def add_line(self, write):
        """Returns whether NumPy took the line."""
        name, scope = f"v{len(self.lines)}", dict(SCOPE)
        try:
            if (expression := write()) is None:
                return False
            line = f"{name} = {expression}".replace("RESULT", name)
            exec(line, scope := scope | self.constants | self.variables)
        except (TypeError, ValueError, OverflowError, IndexError):
            return False
        if scope[name].ndim > 2 or scope[name].size > self.most_elements:
            return False
        self.unread -= set(compile(line, "", "exec").co_names)
        self.unread.add(name)
        self.variables[name] = scope[name]
        self.lines.append(line)
        return True


GENERAL = ["arithmetic"] * 6 + ["comparison"] * 3 + ["astype", "slice", "reduction"] * 2
GENERAL += ["in_place", "logic", "unary", "clip", "where", "view", "cumsum", "concatenate", "take"]
GENERAL += ["floats"] * 4 + ["truncation", "reshape"]
KEYED = ["histogram", "bincount", "kth_value", "topk", "argsort", "order"]


def random_function(seed, lines=6):
    """One function in five calls one of our own, which take far longer to compile."""
    writer = Writer(seed)
    with warnings.catch_warnings(action="ignore"):
        inputs = [writer.array(writer.pick(TYPES[:9]), (writer.rows, writer.cols))]
        inputs += [writer.array() for _ in range(2)]
        writer.variables = dict(zip("xyz", inputs, strict=True))
        kinds = [writer.pick(GENERAL) for _ in range(lines)]
        if seed % 5 == 0:
            kinds[lines // 2] = KEYED[seed // 5 % len(KEYED)]
        for kind in kinds:
            any(writer.add_line(getattr(writer, f"write_{kind}")) for _ in range(30))
    returned = [name for name in writer.variables if name in writer.unread or writer.flag()]
    source = "\n    ".join(["def f(x, y, z):", *writer.lines, f"return {', '.join(returned)},"])
    exec(source, scope := SCOPE | writer.constants)
    return NumPyFunction(source, scope["f"], inputs)
