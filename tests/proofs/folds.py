"""What the builder makes of an op with a constant operand means what the op does."""

from functools import partial
from itertools import product

import z3
from xdsl.dialects import arith

from tilehist.dialects.common.types import integer
from tilehist.dialects.vec import Predicate
from tilehist.passes import builder as b

from proofs.integers import WIDTHS
from proofs.programs import Built
from proofs.solving import PROVED, TESTED, Claim, always_holds, prove
from proofs.symbolic import INTEGER_OPS, RELATIONS, Lanes, bit, resized

_OPS = {kind.name.removeprefix("arith."): kind for kind in arith.Arith.operations}


def _telling(bits):
    sign = 1 << (bits - 1)
    numbers = (0, 1, 2, 3, bits - 1, sign - 1, sign, sign + 1, -2, -1)
    return sorted({number % (2 * sign) for number in numbers})


def _holds(bits, cases, build, meaning, is_defined=lambda *_: True):
    """Each case has a number for each operand, or None for the function's own argument."""

    def body(x):
        constant = partial(b.Constant, kind=integer(bits))
        return [build(*(x if n is None else constant(n) for n in case)) for case in cases]

    built, statements = Built(body, bits), []
    for case, found in zip(cases, built.results, strict=True):
        operands = [built.inputs[0] if n is None else z3.BitVecVal(n, bits) for n in case]
        meant, lanes = meaning(*operands), found if isinstance(found, Lanes) else [found]
        statements += [z3.Implies(is_defined(*operands), lane == meant) for lane in lanes]
    if len(cases) > 1:
        if not always_holds(z3.And(statements)):
            for case in cases:  # One by one, for a short report.
                _holds(bits, [case], build, meaning, is_defined)
            raise AssertionError("the cases hold alone, but not together")
        return PROVED

    def refutation(number_of):
        return built.failure(number_of, f", as {cases[0]} should give {number_of(meant)}")

    return prove(z3.And(statements), refutation)


def _binary(name, bits, cases):
    def is_defined(x, y):
        if name.startswith("sh"):
            return z3.ULT(y, bits)
        return y != 0 if name in ("divui", "remui") else True

    return _holds(bits, cases, partial(b.binary, _OPS[name]), INTEGER_OPS[name], is_defined)


def _beside_a_constant(name, bits):
    """Up to 8 bits with every constant, and above with those near which a fold could lie."""
    numbers = range(1 << bits) if bits <= 8 else _telling(bits)
    return _binary(name, bits, [case for n in numbers for case in ((None, n), (n, None))])


def _on_constants(bits):
    """These are Python's arithmetic, which leaves no IR to reason about."""
    pairs = list(product(_telling(bits), repeat=2))
    for name in INTEGER_OPS:
        _binary(name, bits, [(x, y) for x, y in pairs if y < bits or not name.startswith("sh")])
    for name, relation in RELATIONS.items():
        compare = partial(b.compare, Predicate(name))
        _holds(bits, pairs, compare, lambda x, y, relation=relation: bit(relation(x, y)))
    _resizes(bits, [(number,) for number in _telling(bits)])
    return TESTED


def _resizes(bits, cases=((None,),)):
    """Of a scalar, and of a vector."""

    def resize(to, signed, lanes, x):
        spread = b.splat(x, lanes) if lanes else x
        return b.sign_extend(spread, integer(to)) if signed else spread.to(integer(to))

    for to, signed, lanes in product(WIDTHS, (False, True), (None, 2)):
        meaning = partial(resized, bits=to, signed=signed)
        _holds(bits, cases, partial(resize, to, signed, lanes), meaning)
    return PROVED


def _choices(bits):
    return _holds(
        bits,
        list(product((None, 0, 1), (None, 0, 5), (None, 0, 5))),
        lambda flag, yes, no: b.where(flag.to(b.I1), yes, no),
        lambda flag, yes, no: z3.If(z3.Extract(0, 0, flag) == 1, yes, no),
    )


def claims():
    for name in ("andi", "ori", "xori"):
        yield Claim(f"folds of {name} i1", partial(_beside_a_constant, name, 1))
    for bits in WIDTHS:
        for name in INTEGER_OPS:
            check = partial(_beside_a_constant, name, bits)
            yield Claim(f"folds of {name} i{bits}", check, bits == 16)
        yield Claim(f"folds of resizing i{bits}", partial(_resizes, bits), bits == 16)
        yield Claim(f"folds of select i{bits}", partial(_choices, bits), bits == 16)
        yield Claim(f"folds of two constants i{bits}", partial(_on_constants, bits))
