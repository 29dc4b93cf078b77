"""What LinxISA's scalar code makes of stock ops, in the cases that a map of one op cannot reach."""

from functools import partial
from itertools import product

import z3
from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType

from tilehist import source
from tilehist.dialects.common.types import integer
from tilehist.passes import builder as b

from proofs.divisions import by_facts
from proofs.integers import WIDTHS
from proofs.meanings import DIVISIONS
from proofs.programs import module_of, run_lowered
from proofs.solving import PROVED, TESTED, Claim, prove, refuted
from proofs.symbolic import INTEGER_OPS, leading_zeros, resized

_SIGNED = {"divsi": arith.DivSIOp, "remsi": arith.RemSIOp, "floordivsi": arith.FloorDivSIOp}
_UNSIGNED = {"muli": arith.MuliOp, "divui": arith.DivUIOp, "remui": arith.RemUIOp}
_KEEPING_JUNK = {
    kind.name.removeprefix("arith."): kind
    for kind in (arith.AndIOp, arith.OrIOp, arith.XOrIOp, arith.MinUIOp, arith.MaxSIOp)
}


def _ones(x):
    return sum(resized(z3.Extract(n, n, x), 8) for n in range(x.size()))


def _trailing_zeros(x):
    return leading_zeros(z3.Concat([z3.Extract(n, n, x) for n in range(x.size())]))


_COUNTS = {
    "ctpop": (b.popcount, lambda x: resized(_ones(x), x.size())),
    "ctlz": (b.leading_zeros, leading_zeros),
    "cttz": (b.trailing_zeros, _trailing_zeros),
}


def _lowers_rightly(bits, build, meaning, is_defined=lambda x, y: True):
    """Operands are cut from 64 bits, so that there is junk above them, and the result extended."""

    def body(operands, results):
        x, y = (b.Buffer(operands)[n].to(integer(bits)) for n in range(2))
        b.Buffer(results)[0] = build(x, y).to(b.I64)

    text = source.to_text(module_of([MemRefType(b.I64, [2]), MemRefType(b.I64, [1])], body))
    row = z3.BitVecs("x y", 64)
    run, found = run_lowered(text, "linx", [row], 64)
    x, y = (resized(term, bits) for term in row)
    meant = resized(meaning(x, y), 64)
    holds = z3.Implies(is_defined(x, y), z3.And(found(0) == meant, *run.needs))

    def refutation(number_of):
        inputs, note = [list(map(number_of, row)), [0]], f", as it should give {number_of(meant)}"
        return refuted("run --target linx", text, inputs, note)

    return prove(holds, refutation, by_facts(holds))


def _divides_signed(name, bits):
    def is_defined(x, y):
        return z3.And(y != 0, z3.Or(x != 1 << (bits - 1), y != -1))

    return _lowers_rightly(bits, partial(b.binary, _SIGNED[name]), DIVISIONS[name], is_defined)


def _counts_bits(name, bits):
    build, meaning = _COUNTS[name]
    check = partial(_lowers_rightly, bits, lambda x, _: build(x), lambda x, _: meaning(x))
    if name != "ctpop" or bits <= 16:
        return check()
    # It multiplies. So each byte takes all its values, among others that are all 0s or all 1s.
    for shift, others in product(range(0, bits, 8), (0, -1)):
        check(lambda x, _, rest=~(0xFF << shift), others=others: (x ^ others) & rest == 0)
    return TESTED


def _by_each_power_of_two(name, bits):
    for power in (1 << n for n in range(bits)):
        _lowers_rightly(
            bits,
            lambda x, _, power=power: b.binary(_UNSIGNED[name], x, power),
            lambda x, _, power=power: INTEGER_OPS[name](x, z3.BitVecVal(power, bits)),
        )
    return PROVED


def _beside_a_clean_one(name, bits):
    """The pass keeps track of which registers have junk above their number. A quotient has none."""

    def clean(x):
        return b.result(arith.DivUIOp(x.ssa, b.Constant(1, x.type).ssa))

    combine = partial(b.binary, _KEEPING_JUNK[name])
    _lowers_rightly(bits, lambda x, y: combine(clean(x), y), INTEGER_OPS[name])
    return _lowers_rightly(bits, lambda x, y: combine(x, clean(y)), INTEGER_OPS[name])


def claims():
    for bits in WIDTHS:
        for names, check, operand in (
            (_SIGNED, _divides_signed, ""),
            (_KEEPING_JUNK if bits < 64 else (), _beside_a_clean_one, " with junk on one side"),
            (_COUNTS, _counts_bits, ""),
            (_UNSIGNED, _by_each_power_of_two, " by each power of two"),
        ):
            for name in names:
                title = f"stock {name} i{bits}{operand} on linx"
                yield Claim(title, partial(check, name, bits), bits == 8)
