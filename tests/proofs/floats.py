"""Each expansion of a float op by `hist-legalize-map`, for each kind of float unit."""

import re
from functools import partial

import numpy as np
import z3
from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType

import tilehist
from tilehist import source
from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.floats import soft
from tilehist.passes.floats.unit import FloatUnit
from tilehist.passes.hist.hist_legalize_map import HistLegalizeMapPass
from tilehist.runtime.elements import ELEMENTS

from proofs import addition, meanings
from proofs.programs import Built, module_of
from proofs.solving import TESTED, Claim, Failure, by_cases, prove, refuted
from proofs.symbolic import FLOAT_OPS, SORTS, Run
from support.engines import run
from support.floats import FRACTION_BITS, hard_operands, maps_of, single_ops, width

_HARD_CASES = 1_000_000
_CONSTANTS = """%zero = arith.constant 0.0 : f32 %half = arith.constant 0.5 : f32
    %top = arith.constant 255.0 : f32 %limit = arith.constant 2147483648.0 : f32
    %less = arith.constant 2147483520.0 : f32 %infinity = arith.constant 0x7F800000 : f32"""
_CHAINS = {
    "clip, round and cast": (
        ("f32",),
        "i32",
        "maximumf %x0, %zero; minimumf %_, %top; math.roundeven %_; fptosi %_",
    ),
    "clip to the limit and cast": (("f32",), "i32", "minimumf %x0, %limit; fptosi %_"),
    "clip below the limit and cast": (("f32",), "i32", "minimumf %less, %x0; fptosi %_"),
    "an i32 there and back": (("i32",), "i32", "sitofp %x0 : i32 to f32; fptosi %_"),
    "an i16 near the limit": (
        ("i16",),
        "i32",
        "uitofp %x0 : i16 to f32; addf %_, %less; fptosi %_",
    ),
    "a byte over itself": (("i8",), "f32", "sitofp %x0 : i8 to f32; divf %_, %_"),
    "a byte times infinity": (("i8",), "f32", "uitofp %x0 : i8 to f32; mulf %_, %infinity"),
    "the root of a signed byte": (("i8",), "f32", "sitofp %x0 : i8 to f32; math.sqrt %_"),
    "a new NaN beside an old one": (("f32", "f32"), "f32", "addf %x0, %half; maximumf %x1, %_"),
    "a chosen NaN, widened": (("f32", "f32"), "f64", "minimumf %x0, %x1; extf %_ : f32 to f64"),
    "a half there and back": (("f16",), "f16", "extf %x0 : f16 to f32; truncf %_ : f32 to f16"),
}
"""Where what is known of one op's result leaves out a guard of the next. `%_` is that result."""


def _chain(kinds, result, steps):
    lines = [_CONSTANTS]
    for number, step in enumerate(steps := steps.split("; ")):
        types = "" if ":" in step else " : f32 to i32" if "fptosi" in step else " : f32"
        name = "%r" if number == len(steps) - 1 else f"%t{number}"
        op = ("" if step.startswith("math.") else "arith.") + step.replace("%_", f"%t{number - 1}")
        lines.append(f"{name} = {op}{types}")
    return "\n".join(lines), kinds, result


class _Expansion:
    """A map of one element, with the meaning of its body and what the pass makes of that."""

    def __init__(self, form, unit, inputs=None):
        self.text, self.pipeline = maps_of([form], 1), f"hist-legalize-map{{floats={unit}}}"
        module = source.parse(self.text)
        (op,) = (op for op in module.walk() if isinstance(op, hist.MapOp))
        self.inputs = inputs or [z3.BitVec(f"x{n}", width(kind)) for n, kind in enumerate(form[1])]
        meant = meanings.body_on(op, self.inputs)
        HistLegalizeMapPass(unit).apply(source.new_context(), module)
        self.run = Run(module)
        (self.found,) = self.run.block(op.body.block, self.inputs)
        self.statement = z3.And(self.found == meant, *self.run.needs)

    def refutation(self, number_of):
        return self.failure([[number_of(term)] for term in self.inputs])

    def failure(self, inputs):
        return refuted(f"check -p '{self.pipeline}' --target scalar", self.text, inputs)


def _expands_rightly(form, unit):
    expansion, op, kind = _Expansion(form, unit), _op_of(form), form[1][0]
    statement, (x, *others), steps = expansion.statement, expansion.inputs, None
    if unit == FloatUnit.NONE and op == "addf":
        total = expansion.run.named("total")
        steps = addition.steps(statement, x, *others, expansion.found, total, SORTS[kind])
        steps = [z3.And(expansion.run.needs), *steps]
    elif unit == FloatUnit.NONE and op == "subf":  # It follows from the claim about `addf`.
        negated = others[0] ^ (1 << (x.size() - 1))
        same = _Expansion((form[0].replace("subf", "addf"), *form[1:]), unit, [x, negated])
        steps = [z3.And(expansion.found == same.found, *expansion.run.needs)]
    elif unit == FloatUnit.BASIC and op in ("floor", "ceil", "trunc", "roundeven"):
        fraction, bias = FRACTION_BITS[kind], ELEMENTS[kind].bias
        fields = [(x.size() - 2, fraction, bias + n) for n in range(-1, fraction)]
        steps = by_cases(statement, x, fields)
    return prove(statement, expansion.refutation, steps)


def _op_of(form):
    return re.match(r"(?:\w+\.)?(\w*)", form[0])[1]


def _agrees_on_hard_cases(form):
    """With NumPy, by way of the tile interpreter."""
    text, inputs = maps_of([form]), hard_operands(np.random.default_rng(0), form[1], _HARD_CASES)
    if form[1] == ("f32",):  # From 1 to 4 lie all the digits that a root can be taken of.
        inputs = [np.c_[inputs[0], np.arange(127 << 23, 129 << 23, dtype=np.uint32)[None]]]
    module = source.parse(text)
    HistLegalizeMapPass(FloatUnit.NONE).apply(source.new_context(), module)
    (found,), (meant,) = run(source.to_text(module), inputs, "host"), run(text, inputs, "tile")
    for col in np.flatnonzero(found != meant)[:1]:
        raise _Expansion(form, FloatUnit.NONE).failure([[row[0, col]] for row in inputs])
    return TESTED


_SHORT = {"mulf": soft.multiply, "divf": soft.divide, "sqrt": soft.sqrt}


def _is_the_root_at_16_bits(kind):
    """The same code, which the pass uses only for longer floats."""
    built = Built(lambda x: [soft.sqrt(x, ELEMENTS[kind])], 16)
    found, x = (z3.fpBVToFP(bits, SORTS[kind]) for bits in (*built.results, *built.inputs))
    return built.prove(it_is_the_root=found == FLOAT_OPS["sqrt"](x))


def _agrees_on_all_halves(op):
    """With this machine's own arithmetic in f32, on every pair of magnitudes. Signs are proved."""
    half = ELEMENTS["f16"]
    expand, sign = partial(_SHORT[op.name.removeprefix("arith.")], element=half), half.sign_bit
    built = Built(lambda x, y: [expand(x, y)], 16, 16)
    (x, y), (found,) = built.inputs, built.results
    (unsigned,) = Run(built.module).call("f", [x & (sign - 1), y & (sign - 1)])
    built.prove(the_sign_is_right=found == unsigned ^ ((x ^ y) & sign))

    def body(results):
        """For each x, 0 or one more than a y that goes wrong."""
        with b.loop(0, sign) as first:
            x, worst = b.splat(first.to(b.I16), 32), b.Var(b.zeros(32, b.I32))
            with b.loop(0, sign, 32) as start:
                y = b.step(32, b.I16) + start.to(b.I16)
                own = FloatUnit.BASIC.of(x, half).combine(op, FloatUnit.BASIC.of(y, half))
                found = expand(x, y)
                agrees = (found == own.bits) | (soft.is_nan(found, half) & own.is_nan())
                worst.set(b.where(agrees, worst, y.to(b.I32) + 1))
            b.Buffer(results)[first] = b.reduce("maxui", worst)

    module = module_of([MemRefType(b.I32, [sign])], body)
    wrong = tilehist.compile(module, "scalar")(np.zeros(sign, np.uint32))
    for x in np.flatnonzero(wrong)[:1]:
        raise refuted("run", source.to_text(built.module), [[x], [wrong[x] - 1]])
    return TESTED


def _defines_addition(kind):
    x, y = z3.BitVecs("x y", width(kind))
    statement = addition.definition_is_the_solvers(x, y, SORTS[kind])
    return prove(statement, lambda of: Failure(f"refuted by the bits {of(x):#x} and {of(y):#x}"))


def claims():
    for form in single_ops():
        name = re.sub(r"\w+\.|%x\d,? |: |,", "", form[0])
        for unit in FloatUnit:
            if unit == FloatUnit.NONE and _op_of(form) in _SHORT:
                yield Claim(f"{name}, floats={unit}", partial(_agrees_on_hard_cases, form))
                continue
            is_quick = bool(re.search(r"(minimumf|ule|floor|fptosi|i32 to) f32|f32 to b?f16", name))
            check = partial(_expands_rightly, form, unit.value)
            yield Claim(f"{name}, floats={unit}", check, is_quick and unit == FloatUnit.NONE)
    for name, chain in _CHAINS.items():
        for unit in (FloatUnit.BASIC, FloatUnit.FULL):
            check = partial(_expands_rightly, _chain(*chain), unit.value)
            yield Claim(f"{name}, floats={unit}", check, name.startswith("clip to"))
    for kind in ("f16", "bf16"):
        yield Claim(f"the exact sum, rounded, is fp.add {kind}", partial(_defines_addition, kind))
        yield Claim(f"sqrt {kind} in integers", partial(_is_the_root_at_16_bits, kind))
    for op in (arith.MulfOp, arith.DivfOp):
        name = op.name.removeprefix("arith.")
        yield Claim(f"{name} f16 in integers", partial(_agrees_on_all_halves, op))
