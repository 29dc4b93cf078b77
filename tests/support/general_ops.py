"""The part of the writer of random programs that knows the general ops."""

import numpy as np

from support.cases import DTYPES, uniform
from support.floats import FLOATS, PREDICATES, hard_floats, width

INTEGERS = [dtype for dtype in DTYPES.values() if dtype.kind in "iu"]
NAMES = ("map", "map", "map", "reduce", "scan", "slice", "concat", "gather", "constant", "bincount")

_BINARY = """addi subi muli divui remui divsi remsi floordivsi andi ori xori shli shrui shrsi minui
    maxui minsi maxsi""".split()  # noqa: SIM905
_ON_FLOATS = """addf subf mulf divf minimumf maximumf select math.sqrt math.floor math.ceil
    math.trunc math.roundeven""".split()  # noqa: SIM905
_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


class GeneralOps:
    def integers(self):
        found = self.existing(lambda value: value.dtype in INTEGERS, 0.8)
        shape = self.between(1, 3), self.between(0, self.choose(3, 70, 200))
        return found or self.small_integers(shape)

    def small_integers(self, shape):
        dtype, most = self.choose(*INTEGERS), self.choose(3, 70, 300)
        return self.argument(self.rng.integers(-2, most, shape).astype(dtype))

    def latest(self):
        """Mostly what the last op made, so that there are chains to fuse."""
        return self.unread[-1] if self.unread and self.chance(0.7) else self.source()

    def beside(self, like):
        """An operand that broadcasts with `like`."""

        def suits(value):
            return (value.shared or value.rows == like.rows) and (
                value.one_column or value.cols == like.cols
            )

        if found := self.existing(suits, 0.6):
            return found
        if self.chance(0.2):
            return self.size_of(like)
        shape = self.choose(like.rows, like.rows, 1), self.choose(like.cols, like.cols, 1)
        dynamic, self.dynamic = self.dynamic, self.dynamic and shape == (like.rows, like.cols)
        made = self.argument(uniform(self.rng, shape, self.choose(*INTEGERS)))
        self.dynamic = dynamic
        return made

    def size_of(self, tile):
        """An index that is computed from the tile's columns."""
        cols, operand = self.index(None), self.index(self.between(1, 5))
        self.lines.append(f"{cols.name} = hist.dim {tile.name} axis 1 : {tile.type}")
        size, op = self.index(None), self.choose("addi", "muli", "divui", "remui", "minui")
        self.lines.append(f"{size.name} = arith.{op} {cols.name}, {operand.name} : index")
        return size

    def map(self):
        first = self.latest()
        srcs = [first, *(self.beside(first) for _ in range(self.choose(0, 1, 1, 2)))]
        dtype = self.choose(*INTEGERS, *DTYPES.values(), first.dtype)
        self.emit("map", srcs, [(dtype, first.rows, first.cols)])
        widths = [64 if src.dtype is None else 8 * src.dtype.itemsize for src in srcs]
        self.lines[-1] += _Body(self, widths).text(8 * dtype.itemsize)

    def reduce(self):
        by, axis = self.choose("add", "min", "max"), self.between(0, 1)
        src = self.integers() if by == "add" else self.latest()
        dtype = self.choose(*INTEGERS) if by == "add" else src.dtype
        shape = (src.rows, 1) if axis else (1, src.cols)
        self.emit("reduce", [src], [(dtype, *shape)], by=by, axis=axis)

    def scan(self):
        src = self.integers() if self.chance(0.6) else self.latest()
        dtype = self.choose(*INTEGERS) if src.dtype in INTEGERS else src.dtype
        results = [(dtype, src.rows, src.cols)]
        self.emit("scan", [src], results, exclusive=self.chance(0.4))

    def slice(self):
        src, clauses, shape = self.latest(), {}, []
        for start, count, there in (("row", "rows", src.rows), ("col", "cols", src.cols)):
            first = self.between(0, there // 2)
            shape.append(self.choose(there - first, self.between(0, there - first)))
            if first or self.chance(0.2):
                clauses[start] = self.index(first)
            if shape[-1] != there - first or self.chance(0.2):
                clauses[count] = self.index(shape[-1])
        self.emit("slice", [src], [(src.dtype, *shape)], **clauses)

    def concat(self):
        srcs, axis = [self.source()], self.between(0, 1)
        dtype, shape = srcs[0].dtype, [srcs[0].rows, srcs[0].cols]

        def suits(value):
            return value.dtype == dtype and (value.rows, value.cols)[1 - axis] == shape[1 - axis]

        for _ in range(self.choose(0, 1, 1, 2)):
            own = (shape[0], self.between(0, 40)) if axis else (self.between(1, 2), shape[1])
            srcs.append(self.existing(suits, 0.5) or self.argument(uniform(self.rng, own, dtype)))
            shape[axis] += (srcs[-1].rows, srcs[-1].cols)[axis]
        self.emit("concat", srcs, [(dtype, *shape)], axis=axis)

    def gather(self):
        table = self.source()

        def suits(value):
            fits = table.shared or value.shared or value.rows == table.rows
            return fits and value.dtype in INTEGERS

        shape = table.rows, self.between(0, 150)
        indices = self.existing(suits, 0.5) or self.small_integers(shape)
        rows = indices.rows if table.shared else table.rows
        self.emit("gather", [table, indices], [(table.dtype, rows, indices.cols)])

    def constant(self):
        dtype, shape = self.choose(*INTEGERS), (self.between(1, 2), self.between(1, 20))
        ramp = (np.arange(np.prod(shape)).reshape(shape) * self.between(-3, 3)).astype(dtype)
        values = self.choose(ramp, uniform(self.rng, shape, dtype))
        kind = f"tensor<{shape[0]}x{shape[1]}x{'su'[dtype.kind == 'u']}i{8 * dtype.itemsize}>"
        self.emit("constant", [], [(dtype, *shape)], **{f"dense<{values.tolist()}>": f": {kind}"})

    def bincount(self):
        src, bins = self.integers(), self.choose(0, 1, 5, 70, 384)
        counts = self.new_tile(self.choose(*INTEGERS), src.rows, bins)
        stated = self.index(bins) if counts[2][1] == "?" or self.chance(0.2) else None
        self.tiles.pop()  # So that it is not taken for the lengths.
        lengths = self.lengths(src)
        self.tiles.append(counts[0])
        self.emit("bincount", [src], [counts[0]], bins=stated, lengths=lengths)


class _Body:
    """A few random `arith` ops on a map's elements."""

    def __init__(self, writer, widths):
        self.writer, self.lines = writer, []
        self.values = [(f"%e{number}", bits) for number, bits in enumerate(widths)]
        self.arguments = ", ".join(f"{name}: i{bits}" for name, bits in self.values)

    def text(self, bits):
        for _ in range(self.writer.between(0, 3)):
            self.values.append(self.float_steps() if self.writer.chance(0.3) else self.step())
        self.lines.append(f"hist.yield {self.cast(self.values[-1], bits)} : i{bits}")
        return f" ({self.arguments}) {{\n    " + "\n    ".join(self.lines) + "\n  }"

    def let(self, text, dialect="arith"):
        self.lines.append(f"%s{len(self.lines)} = {dialect}.{text}")
        return f"%s{len(self.lines) - 1}"

    def cast(self, value, bits):
        name, own = value
        if own == bits:
            return name
        cast = "trunci" if bits < own else self.writer.choose("extui", "extsi")
        return self.let(f"{cast} {name} : i{own} to i{bits}")

    def operand(self, bits):
        choose = self.writer.choose
        if self.writer.chance(0.6):
            return self.cast(choose(*self.values), bits)
        number = choose(0, 1, -1, 2, 7, -3, bits - 1, bits, -(1 << bits - 1), 100)
        return self.let(f"constant {number} : i{bits}")

    def step(self):
        choose = self.writer.choose
        bits = choose(max(8, self.values[-1][1]), choose(8, 16, 32, 64))
        lhs, rhs = self.cast(self.values[-1], bits), self.operand(bits)
        if self.writer.chance(0.3):
            lhs, rhs = rhs, lhs
        if self.writer.chance(0.75):
            return self.let(f"{choose(*_BINARY)} {lhs}, {rhs} : i{bits}"), bits
        flag = self.let(f"cmpi {choose(*_PREDICATES)}, {lhs}, {rhs} : i{bits}")
        if self.writer.chance(0.3):
            other = self.cast(choose(*self.values), 1)
            flag = self.let(f"{choose('andi', 'ori', 'xori')} {flag}, {other} : i1")
        if self.writer.chance(0.3):
            return flag, 1
        return self.let(f"select {flag}, {lhs}, {self.operand(bits)} : i{bits}"), bits

    def float_of(self, value, kind):
        """An integer's number, or its bits, as a float of this type."""
        choose, bits = self.writer.choose, max(8, value[1])
        name = self.cast(value, bits)
        if bits == 8 or self.writer.chance(0.3):
            return self.let(f"{choose('sitofp', 'uitofp')} {name} : i{bits} to {kind}")
        own = choose(*(own for own in FLOATS if width(own) == bits))
        return self.resized(self.let(f"bitcast {name} : i{bits} to {own}"), own, kind)

    def resized(self, name, own, kind):
        cast = "extf" if width(kind) > width(own) else "truncf"
        return name if own == kind else self.let(f"{cast} {name} : {own} to {kind}")

    def float_operand(self, kind):
        if self.writer.chance(0.5):
            return self.float_of(self.writer.choose(*self.values), kind)
        hard = f"{hard_floats(self.writer.rng, kind, 1)[0]:#x}"
        return self.let(f"constant {self.writer.choose(hard, hard, 1.0, -0.0, 2.5)} : {kind}")

    def float_steps(self):
        """From the last value to a float, through some ops, and back to an integer."""
        choose, kind = self.writer.choose, self.writer.choose("f32", "f64")
        x = self.float_of(self.values[-1], kind) if choose(1, 1, 1, 0) else self.float_operand(kind)
        for _ in range(self.writer.between(0, 3)):
            op = choose(*_ON_FLOATS)
            if op.startswith("math."):
                x = self.let(f"{op.removeprefix('math.')} {x} : {kind}", "math")
                continue
            pair = ", ".join([x, self.float_operand(kind)][:: choose(1, -1)])
            if op == "select":
                flag = self.let(f"cmpf {choose(*PREDICATES)}, {pair} : {kind}")
                pair = f"{flag}, {x}, {self.float_operand(kind)}"
            x = self.let(f"{op} {pair} : {kind}")
        if self.writer.chance(0.25):
            bits = choose(32, 64)
            return self.let(f"fptosi {x} : {kind} to i{bits}"), bits
        last = choose(kind, kind, *FLOATS)
        x, bits = self.resized(x, kind, last), width(last)
        return self.let(f"bitcast {x} : {last} to i{bits}"), bits
