"""
Each integer op of a map, at each width, as each target lowers it.

That takes in the guards of `hist-legalize-map`, Ascend's narrow numbers in wide lanes, and
LinxISA's in 64-bit registers and in tiles. A narrow op is also tried between a cut from 64 bits and
an extension back, so that whatever lies above its width is junk before it, and shows after it.
"""

from functools import partial
from itertools import product

import z3

from tilehist import source
from tilehist.dialects import hist

from proofs import meanings
from proofs.divisions import by_facts
from proofs.programs import command_for, run_lowered
from proofs.solving import PROVED, Claim, prove, refuted
from proofs.symbolic import INTEGER_OPS, RELATIONS

WIDTHS = (8, 16, 32, 64)
ROW = 8
"""Columns: the fewest that every target gives to its vector or tile instructions."""
_UNITS = [("scalar", 1), ("host", ROW), ("ascend", ROW), ("linx", ROW), ("linx", 1)]


def _bodies(bits):
    """The text of each op, from `%x` and `%y` to `%r`."""
    kind = f"i{bits}"
    for op in dict.fromkeys([*INTEGER_OPS, *meanings.DIVISIONS]):
        yield op, f"%r = arith.{op} %x, %y : {kind}"
    for relation in RELATIONS:
        flag = f"%flag = arith.cmpi {relation}, %x, %y : {kind}"
        yield f"cmpi {relation}", f"{flag} %r = arith.extsi %flag : i1 to {kind}"
    flags = f"%p = arith.cmpi slt, %x, %y : {kind} %q = arith.cmpi ult, %x, %y : {kind}"
    for op in ("andi", "ori", "xori"):
        choice = f"%flag = arith.{op} %p, %q : i1 %r = arith.select %flag, %x, %y : {kind}"
        yield f"select by {op}", f"{flags} {choice}"
    low_bit = f"%low = arith.trunci %x : {kind} to i1 %flag = arith.select %low, %p, %q : i1"
    yield "select of flags", f"{flags} {low_bit} %r = arith.extui %flag : i1 to {kind}"
    for narrow, extend in product(WIDTHS[: WIDTHS.index(bits)], ("extui", "extsi")):
        cut = f"%cut = arith.trunci %x : {kind} to i{narrow}"
        yield f"{extend} from i{narrow} to", f"{cut} %r = arith.{extend} %cut : i{narrow} to {kind}"


def _with_constants(bits):
    """The constants for which some pass has a way of its own, and some beside those."""
    sign = 1 << (bits - 1)
    yield from product(("shli", "shrui", "shrsi"), (1, bits - 1, bits))
    yield from product(("xori", "ori"), (sign, -1))
    yield from product(["andi"], (sign - 1, *((1 << n) - 1 for n in WIDTHS if n < bits)))
    yield from product(("addi", "subi", "muli"), (-1, 4, sign))
    yield from product(meanings.DIVISIONS, (0, 4, 7, -1, sign))


def _program(body, bits, outer, cols, constant=None):
    row, kind = f"!hist.tile<1x{cols}xui{outer}>", f"i{bits}"
    first, second, result = ("%x", "%y", "%r") if outer == bits else ("%a", "%b", "%wide")
    lines = [f"%x = arith.trunci %a : i{outer} to {kind}"] * (outer != bits)
    if constant is not None:
        second = "%unused"
        lines.append(f"%y = arith.constant {constant} : {kind}")
    elif outer != bits:
        lines.append(f"%y = arith.trunci %b : i{outer} to {kind}")
    lines += [body, *[f"%wide = arith.extui %r : {kind} to i{outer}"] * (outer != bits)]
    return f"""func.func @f(%p0: {row}, %p1: {row}) -> {row} {{
  %m = hist.map %p0, %p1 : ({row}, {row}) -> {row} ({first}: i{outer}, {second}: i{outer}) {{
    {" ".join(lines)}
    hist.yield {result} : i{outer}
  }}
  func.return %m : {row}
}}"""


def _lowers_rightly(target, cols, body, bits, outer, constant=None):
    text = _program(body, bits, outer, cols, constant)
    (op,) = (op for op in source.parse(text).walk() if isinstance(op, hist.MapOp))
    rows = [[z3.BitVec(f"x{n} {col}", outer) for col in range(cols)] for n in range(2)]
    lowered, element = run_lowered(text, target, rows, outer)
    statements = {None: (z3.And(lowered.needs), 0)} if lowered.needs else {}
    for col in range(cols):
        # With the variables of column 0, columns that do the same give one and the same statement.
        lowered.needs, lowered.junk = [], {}
        own = [row[col] for row in rows]
        holds = z3.And(element(col) == meanings.body_on(op, own), *lowered.needs)
        names = [(row[col], row[0]) for row in rows] + [(row[0], row[col]) for row in rows if col]
        names += [(junk, z3.BitVec(n, junk.size())) for n, junk in enumerate(lowered.junk.values())]
        holds = z3.substitute(holds, *names)
        statements.setdefault(holds.get_id(), (holds, col))

    def refutation(col, number_of):
        inputs = [[number_of(term) for term in row] for row in rows]
        for row in inputs:
            row[0], row[col] = row[col], row[0]
        return refuted(command_for(target), text, inputs)

    for holds, col in statements.values():
        prove(holds, partial(refutation, col), by_facts(holds))
    return PROVED


def _floors_by_any_constant(bits):
    """The pass builds the same for all of them, so one constant is replaced by a variable."""
    body, marker = f"%r = arith.floordivsi %x, %y : i{bits}", z3.BitVecVal(77, bits)
    x, y = z3.BitVecs("x y", bits)
    text = _program(body, bits, bits, 1, marker)
    lowered, element = run_lowered(text, "scalar", [[x], [y]], bits)
    holds = z3.And(element(0) == meanings.DIVISIONS["floordivsi"](x, marker), *lowered.needs)
    holds = z3.Implies(y > 0, z3.substitute(holds, (marker, y)))

    def refutation(number_of):
        case = _program(body, bits, bits, 1, number_of(y))
        return refuted(command_for("scalar"), case, [[number_of(x)], [0]])

    return prove(holds, refutation, by_facts(holds))


def claims():
    for (target, cols), bits in product(_UNITS, WIDTHS):
        where = f"on {target}{', scalars' * (target == 'linx' and cols == 1)}"
        for outer in dict.fromkeys([bits, 64] if target in ("ascend", "linx") else [bits]):
            kind = f"i{bits}{' in i64' * (outer != bits)}"
            for name, body in _bodies(bits):
                check = partial(_lowers_rightly, target, cols, body, bits, outer)
                is_quick = (bits, outer) == (8, 64) and name in ("shrsi", "cmpi sle", "remsi")
                yield Claim(f"{name} {kind} {where}", check, is_quick)
        if target == "host" or (target == "ascend" and bits > 8):
            continue  # They do nothing of their own with a constant.
        for op, constant in _with_constants(bits):
            if cols == 1 or op not in meanings.DIVISIONS:
                body = f"%r = arith.{op} %x, %y : i{bits}"
                check = partial(_lowers_rightly, target, cols, body, bits, bits, constant)
                yield Claim(f"{op} i{bits} by {constant} {where}", check)
    for bits in WIDTHS:
        check = partial(_floors_by_any_constant, bits)
        yield Claim(f"floordivsi i{bits} by any positive constant", check, bits == 32)
