"""
What each of NumPy's element-wise operations does to one element, as the body of a `hist.map`.

A bool is a flag here, and a float is its bits between operations. Like NumPy, these compute the
16-bit floats in float32, and round after each step.
"""

from collections.abc import Callable, Sequence
from functools import partial

from tilehist.graph.bits import Bits, Body
from tilehist.graph.nodes import BOOL, DType, element_for, is_float
from tilehist.runtime.elements import ELEMENTS, Element, Kind

RELATIONS = {
    **{"equal": "eq", "not_equal": "ne", "less": "lt"},
    **{"less_equal": "le", "greater": "gt", "greater_equal": "ge"},
}
MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
_F32, _F64 = ELEMENTS["f32"], ELEMENTS["f64"]


def _compare_integers(relation: str, lhs: Bits, rhs: Bits) -> Bits:
    if lhs.is_signed == rhs.is_signed:
        return lhs.compare(relation, rhs)
    if rhs.is_signed:
        return _compare_integers(MIRRORED[relation], rhs, lhs)
    # No type holds both int64 and uint64. A negative number is below all the unsigned ones.
    holds = lhs.signed(False).compare(relation, rhs)
    return holds | (lhs < 0) if relation in ("lt", "le", "ne") else holds & (lhs > -1)


def _same(x: Bits) -> Bits:
    return x


_ON_INTEGERS: dict[str, Callable[..., Bits]] = {
    **{"add": Bits.__add__, "subtract": Bits.__sub__, "multiply": Bits.__mul__},
    **{"floor_divide": Bits.__floordiv__, "remainder": Bits.__mod__},
    **{"bitwise_and": Bits.__and__, "bitwise_or": Bits.__or__, "bitwise_xor": Bits.__xor__},
    **{"left_shift": Bits.__lshift__, "right_shift": Bits.__rshift__, "invert": Bits.__invert__},
    **{"minimum": Bits.minimum, "maximum": Bits.maximum},
    **{"negative": Bits.__neg__, "absolute": Bits.__abs__, "where": Bits.choose},
    **dict.fromkeys(["positive", "floor", "ceil", "trunc"], _same),
    **{name: partial(_compare_integers, relation) for name, relation in RELATIONS.items()},
    **dict.fromkeys(["isnan", "isinf"], lambda x: x.compare("ne", x)),  # pyright: ignore
    "isfinite": lambda x: x.compare("eq", x),  # pyright: ignore
}
_ON_BOOLS: dict[str, Callable[..., Bits]] = {
    **_ON_INTEGERS,
    **dict.fromkeys(["add", "maximum", "logical_or"], Bits.__or__),
    **dict.fromkeys(["multiply", "minimum", "logical_and"], Bits.__and__),
    **{"logical_xor": Bits.__xor__, "logical_not": Bits.__invert__},
}


def _float(x: Bits, element: Element) -> tuple[int, Element]:
    """As a value of a type that has arithmetic."""
    value = x.body.add("arith.bitcast", element.name, (x.value,))
    return (x.body.add("arith.extf", "f32", (value,)), _F32) if x.width < 32 else (value, element)


def _rounded(body: Body, value: int, source: Element, target: Element) -> Bits:
    """A float value as the bits of the nearest `target`."""
    if target.name == "bf16" and source == _F64:  # ml_dtypes rounds twice.
        value, source = body.add("arith.truncf", "f32", (value,)), _F32
    if source != target:
        name = "arith.extf" if target.bits > source.bits else "arith.truncf"
        value = body.add(name, target.name, (value,))
    return Bits(body, target.bits, body.add("arith.bitcast", f"i{target.bits}", (value,)))


def _computed(name: str, element: Element, *operands: Bits) -> Bits:
    values, kinds = zip(*(_float(x, element) for x in operands), strict=True)
    body = operands[0].body
    return _rounded(body, body.add(name, kinds[0].name, values), kinds[0], element)


def _magnitude(element: Element, x: Bits) -> Bits:
    return x & (element.sign_bit - 1)


def _is_nan(element: Element, x: Bits) -> Bits:
    return _magnitude(element, x) > element.infinity


def _compare_floats(relation: str, element: Element, lhs: Bits, rhs: Bits) -> Bits:
    if element.bits >= 32:
        values = (_float(x, element)[0] for x in (lhs, rhs))
        return lhs.made(
            "arith.cmpf", 1, *values, detail="une" if relation == "ne" else "o" + relation
        )
    # Magnitudes with their signs are in the floats' order, and cost less than widening does.
    ordered: list[Bits] = []
    for x in (lhs, rhs):
        size = _magnitude(element, x)
        ordered.append((x.signed() < 0).choose(-size, size).signed())
    holds, has_nan = ordered[0].compare(relation, ordered[1]), _is_nan(element, lhs)
    has_nan |= _is_nan(element, rhs)
    return holds | has_nan if relation == "ne" else holds & ~has_nan


def _extreme(name: str, relation: str, element: Element, lhs: Bits, rhs: Bits) -> Bits:
    if element.bits >= 32:
        return _computed(name, element, lhs, rhs)
    # Between the two zeros, NumPy's float16 takes the first, and ml_dtypes' bfloat16 the second.
    wins = _compare_floats(relation + ("e" if element.name == "f16" else "t"), element, lhs, rhs)
    return (wins | _is_nan(element, lhs)).choose(lhs, rhs)


_ARITHMETIC = {
    **{"add": "arith.addf", "subtract": "arith.subf", "multiply": "arith.mulf"},
    **{"divide": "arith.divf", "sqrt": "math.sqrt", "rint": "math.roundeven"},
    **{"floor": "math.floor", "ceil": "math.ceil", "trunc": "math.trunc"},
}
_ON_FLOATS: dict[str, Callable[..., Bits]] = {
    **{name: partial(_computed, op) for name, op in _ARITHMETIC.items()},
    **{name: partial(_compare_floats, relation) for name, relation in RELATIONS.items()},
    **{"absolute": _magnitude, "fabs": _magnitude, "isnan": _is_nan},
    "minimum": partial(_extreme, "arith.minimumf", "l"),
    "maximum": partial(_extreme, "arith.maximumf", "g"),
    "negative": lambda element, x: x ^ element.sign_bit,  # pyright: ignore
    "positive": lambda _, x: x,  # pyright: ignore
    "where": lambda _, flag, yes, no: flag.choose(yes, no),  # pyright: ignore
    "signbit": lambda _, x: x.signed() < 0,  # pyright: ignore
    "isinf": lambda element, x: _magnitude(element, x).compare("eq", element.infinity),  # pyright: ignore
    "isfinite": lambda element, x: _magnitude(element, x) < element.infinity,  # pyright: ignore
}


def rule_named(name: str, dtype: DType) -> Callable[..., Bits] | None:
    """What an operation does, once NumPy has chosen the type that it works in."""
    if name == "view":
        return _same
    if is_float(dtype):
        return partial(_ON_FLOATS[name], element_for(dtype)) if name in _ON_FLOATS else None
    return (_ON_BOOLS if dtype == BOOL else _ON_INTEGERS).get(name)


def _converted(x: Bits, source: DType, target: DType) -> Bits:
    old, new = element_for(source), element_for(target)
    if source == BOOL:
        x = x.is_nonzero()  # NumPy takes any byte but 0 for True.
    x = x.signed(old.kind is Kind.SIGNED)
    if source == target:
        return x
    if target == BOOL:
        return (_magnitude(old, x) if old.kind is Kind.FLOAT else x).is_nonzero()
    if new.kind is not Kind.FLOAT:
        whole = _truncated(x, old, new) if old.kind is Kind.FLOAT else x
        return whole.resized(new.bits).signed(new.kind is Kind.SIGNED)
    if old.kind is Kind.FLOAT:
        return _as_other_float(x, old, new)
    wide, name = new if new.bits >= 32 else _F32, "arith.sitofp" if x.is_signed else "arith.uitofp"
    return _rounded(x.body, x.body.add(name, wide.name, (x.resized(old.bits).value,)), wide, new)


def _as_other_float(x: Bits, source: Element, target: Element) -> Bits:
    """NumPy widens 16 bits by moving them, so a signalling NaN stays one."""
    if source.name == "bf16" and target == _F32:
        return x.resized(32) << 16
    rounded = _rounded(x.body, *_float(x, source), target)
    if source.name != "f16" or target.bits == 16:
        return rounded
    is_signalling = _is_nan(source, x) & (x & (1 << (source.fraction_bits - 1))).compare("eq", 0)
    return is_signalling.choose(rounded ^ (1 << (target.fraction_bits - 1)), rounded)


def _truncated(x: Bits, source: Element, target: Element) -> Bits:
    """As C compilers do it on x86: through the narrowest of int32 and int64 that holds `target`."""
    value, kind = _float(x, source)
    width = 32 if target.bits < 32 or target.name == "si32" else 64
    whole = x.made("arith.fptosi", width, value)
    if target.name != "ui64":
        return whole
    two_to_63 = (((kind.infinity >> kind.fraction_bits) // 2) + 63) << kind.fraction_bits
    half, _ = _float(x.body.constant(two_to_63, kind.bits), kind)
    upper = x.made("arith.fptosi", 64, x.body.add("arith.subf", kind.name, (value, half)))
    return x.made("arith.cmpf", 1, value, half, detail="oge").choose(upper ^ (1 << 63), whole)


Input = tuple[DType, DType, int | None]
"""An operand's own type, the type that it is converted to, and its bits if they are compiled in."""


def body_of(rule: str, inputs: Sequence[Input], result: DType) -> Body:
    """The last instruction yields the result."""
    body, elements = Body(), list[Bits]()
    for own, _, bits in inputs:
        width = element_for(own).bits
        elements.append(body.argument(width) if bits is None else body.constant(bits, width))
    if rule != "view":
        pairs = zip(elements, inputs, strict=True)
        elements = [_converted(x, own, wanted) for x, (own, wanted, _) in pairs]
    apply = rule_named(rule, inputs[-1][1])
    assert apply is not None
    body.add("hist.yield", "", (apply(*elements).resized(element_for(result).bits).value,))
    return body
