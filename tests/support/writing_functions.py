"""
Seeded random NumPy functions on large arrays, with masks, views, writes and aliases.

Only `jit` beside NumPy takes these. Every write is a chance for a step that was put off to read the
wrong elements.
"""

import warnings

import numpy as np

from tilehist.tracing.calls import LARGE

from support.numpy_functions import SCOPE, TYPES, NumPyFunction, Writer, is_float

SHAPES = [(1, LARGE + 3), (3, LARGE // 2 + 1), (LARGE // 4 + 5, 4), (300, 257)]
KINDS = ["arithmetic", "floats", "comparison", "change", "change"] * 3
KINDS += ["mask", "slice", "reshape", "reduction", "count", "alias"] * 2
KINDS += ["logic", "unary", "clip", "where", "astype", "truncation", "view", "cumsum", "order"]
KINDS += ["lookup", "concatenate"]


class ChangingWriter(Writer):
    most_elements = 4 * LARGE

    def __init__(self, seed):
        super().__init__(seed)
        self.rows, self.cols = self.pick(SHAPES)
        self.first_constants = {}

    def array(self, dtype=None, shape=None):
        # Two long vectors would broadcast to more than there is time for.
        shapes = [(self.rows, self.cols)] * 5 + [(self.rows, 1), (self.cols,), ()]
        return super().array(dtype, self.pick(shapes) if shape is None else shape)

    def constant(self, array):
        name = super().constant(array)
        self.first_constants[name] = array.copy()
        return name

    def evaluate(self, expression):
        sizes = [
            np.shape(self.variables.get(n, 0)) for n in compile(expression, "", "eval").co_names
        ]
        if np.prod(np.broadcast_shapes(*sizes)) > self.most_elements:
            raise ValueError("too large")
        return super().evaluate(expression)

    def operands(self, count=2):
        names = super().operands(count)
        self.evaluate(", ".join(names))
        return names

    def write_mask(self):
        name, x = self.tile(lambda x: x.ndim)
        mask, _ = self.tile(lambda mask: mask.shape == x.shape)
        return f"{name}[{mask} > {self.pick([0, 2, 100])}]"

    def write_alias(self):
        forms = ["{}", "np.asarray({})", "{}[...]", "{}.T", "[{}][0]", "{}.reshape(-1)[1:]"]
        return self.pick(forms).format(self.tile(lambda x: x.ndim)[0])

    def write_change(self):
        name, _ = self.tile(lambda x: x.ndim)
        name = self.pick([name] * 4 + [n for n, c in self.constants.items() if c.ndim])
        forms = ["{0}[..., ::2] = 1", "{0}[{0} > 1] = 0", "{0} *= {0} > 2", "{0}.fill(1)"]
        forms += ["{0}.flat[3:] = 1", "np.copyto({0}, {0}[..., ::-1])", "np.abs({0}, out={0})"]
        return f"{name}; " + self.pick([*forms, "np.put({0}, [0, -1], 0)"]).format("RESULT")

    def write_count(self):
        name, x = self.tile(lambda x: x.ndim and x.dtype in [*TYPES[:9], "f4", "f8"])
        if is_float(x):
            return f"np.histogram({name}, 7, (-3, 130))[0]"
        forms = [f"np.bincount(({name} % 100).ravel(), minlength=9)", f"np.unique({name} % 9)"]
        return self.pick([*forms, f"np.median({name} % 99)", f"np.bincount({name}[{name} < 99])"])

    def write_lookup(self):
        name, _ = self.tile(lambda x: x.dtype.kind in "iu" and x.ndim)
        table = self.pick([self.constant(self.array(shape=(99,))), self.tile()[0] + ".ravel()"])
        return self.pick(["np.take({}, {})", "{}[{}]"]).format(table, f"{name} % 99")


def changing_function(seed, lines=8):
    """The function's `inputs` are a function that gives new ones, and resets what it captures."""
    writer = ChangingWriter(seed)
    with warnings.catch_warnings(action="ignore"):
        first = [writer.array(shape=(writer.rows, writer.cols)), writer.array(), writer.array()]
        is_aliased = seed % 4 == 0

        def inputs():
            for name, array in writer.first_constants.items():
                writer.constants[name] = scope[name] = array.copy()
            x, y, z = (array.copy() for array in first)
            return [x, x[::-1] if is_aliased else y, z]

        scope = dict(SCOPE)
        writer.variables = dict(zip("xyz", inputs(), strict=True))
        for kind in (writer.pick(KINDS) for _ in range(lines)):
            any(writer.add_line(getattr(writer, f"write_{kind}")) for _ in range(10))
    returned = [name for name in writer.variables if name in writer.unread or writer.flag()]
    source = "\n    ".join(["def f(x, y, z):", *writer.lines, f"return {', '.join(returned)},"])
    exec(source, scope)
    return NumPyFunction(source, scope["f"], inputs)
