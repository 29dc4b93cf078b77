"""Keys order elements as NumPy's sort does, and each target's keys and comparisons follow them."""

from functools import partial
from itertools import product

import z3

from tilehist import source
from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.ascend.device import registers as reg
from tilehist.passes.ascend.device.words import WORD_LANES, words_of
from tilehist.passes.ascend.kernels.cuts import Cut, CutTest
from tilehist.passes.host.select import lane_bests, lane_select
from tilehist.passes.host.simd.order import Order
from tilehist.passes.kernels.keys import bits_of_key, has_one_pattern, order_key, shares_its_key
from tilehist.runtime.elements import ELEMENTS, Kind

from proofs.meanings import numpys_nan
from proofs.programs import Built, command_for, run_lowered
from proofs.solving import Claim, prove, refuted
from proofs.symbolic import SORTS, bit, byte_of, resized


def is_before(x, y, element):
    """In `np.sort`: the zeros are equal, and NaNs are equal and last."""
    if element.kind is not Kind.FLOAT:
        return x < y if element.kind is Kind.SIGNED else z3.ULT(x, y)
    x, y = (z3.fpBVToFP(bits, SORTS[element.name]) for bits in (x, y))
    return z3.Or(z3.fpLT(x, y), z3.And(z3.Not(z3.fpIsNaN(x)), z3.fpIsNaN(y)))


def _keys_are_in_order(element):
    def body(x, y):
        key = order_key(x, element)
        flags = has_one_pattern(key, element), shares_its_key(key, element)
        return [key, order_key(y, element), bits_of_key(key, element), *flags]

    built = Built(body, element.bits, element.bits)
    (x, y), (key, other, back, is_alone, shares) = built.inputs, built.results
    return built.prove(
        keys_are_in_order=z3.ULT(key, other) == is_before(x, y, element),
        a_lone_key_leads_back=z3.Implies(is_alone == 1, back == x),
        a_lone_key_is_alone=z3.Implies(z3.And(is_alone == 1, key == other), x == y),
        any_other_is_shared=is_alone != shares,
    )


def _host_compares_as_keys_do(element, reverse):
    order = Order(element, reverse)

    def body(x, bound):
        vectors = [b.splat(x, 8)]
        tests = order.below(vectors, bound), order.up_to(vectors, bound)
        return [order.key(x), order.key(bound), *tests]

    built = Built(body, element.bits, element.bits)
    (x, bound), (key, other, below, up_to) = built.inputs, built.results
    low, high = (bound, x) if reverse else (x, bound)
    return built.prove(
        keys_are_in_order=z3.ULT(key, other) == is_before(low, high, element),
        below_follows_the_key=below == resized(bit(z3.ULT(key, bound)), 8, signed=True),
        up_to_follows_the_key=up_to == resized(bit(z3.ULE(key, bound)), 8, signed=True),
    )


def _host_bests_are_in_order(element):
    """These cheaper keys tell zeros apart, and NaNs too, which the kernel allows for."""

    def body(x, y):
        number = lane_bests._comparable(x, element)
        return [number, lane_bests._comparable(y, element), lane_bests._comparable(number, element)]

    built = Built(body, element.bits, element.bits)
    (x, y), (number, other, back) = built.inputs, built.results
    is_the_same = z3.Not(z3.Or(is_before(x, back, element), is_before(back, x, element)))
    return built.prove(
        numbers_are_in_order=z3.Implies(is_before(x, y, element), number < other),
        they_lead_back=is_the_same,
    )


def _host_lanes_are_in_order(element, reverse):
    """These keys order zeros, and NaNs, by their places in a line, which come doubled."""

    def body(x, y, *places):
        pairs = zip((x, y), places, strict=True)
        return [lane_select._distinct_key(*pair, Order(element, reverse)) for pair in pairs]

    built = Built(body, *[element.bits] * 4)
    (x, y, first, second), (key, other) = built.inputs, built.results
    room = element.sign_bit - element.infinity
    are_places = z3.And([z3.And(z3.ULT(place, room), place & 1 == 0) for place in (first, second)])
    sort = SORTS[element.name]
    kinds = (z3.fpIsZero, z3.fpIsNaN)
    is_tie = z3.Or([z3.And([is_(z3.fpBVToFP(v, sort)) for v in (x, y)]) for is_ in kinds])
    wins_tie = z3.And(is_tie, z3.UGT(first, second) if reverse else z3.ULT(first, second))
    comes_first = z3.And(are_places, z3.Or(is_before(x, y, element), wins_tie))
    return built.prove(keys_are_in_order=z3.Implies(comes_first, z3.ULT(key, other)))


def _ascend_cuts_as_keys_do(element, largest):
    def body(x, threshold, with_equals):
        cut = Cut.beyond(element, order_key(threshold, element), largest, with_equals)
        words = [reg.duplicate(word) for word in words_of(x)]
        return [CutTest(cut).passing(words, reg.all_lanes(16))]

    built = Built(body, element.bits, element.bits, 1)
    (x, threshold, with_equals), (passing,) = built.inputs, built.results
    low, high = (threshold, x) if largest else (x, threshold)
    is_beyond, falls_short = is_before(low, high, element), is_before(high, low, element)
    meant = bit(z3.If(with_equals == 1, z3.Not(falls_short), is_beyond))
    ends = passing[0], passing[WORD_LANES - 1]
    return built.prove(the_cut_follows_the_order=z3.And([lane == meant for lane in ends]))


def _counts_the_keys_byte(target, element, byte):
    """The chips make keys in their own ways. A whole histogram of one element shows its key."""
    row, counts = f"!hist.tile<1x1x{element}>", "!hist.tile<1x256xui16>"
    unfiltered = " unfiltered" * (byte < element.top_byte)
    text = f"""func.func @f(%src: {row}) -> {counts} {{
  %counts = hist.histogram %src byte {byte}{unfiltered} : ({row}) -> {counts}
  func.return %counts : {counts}
}}"""
    keys = Built(lambda x: [order_key(x, element)], element.bits)
    (x,), digit = keys.inputs, byte_of(keys.results[0], byte)
    run, count = run_lowered(text, target, [[x]], 16)
    right = [count(bin) == resized(bit(z3.ULE(digit, bin)), 16) for bin in range(256)]
    return prove(z3.And(*right, *run.needs), partial(_refutation, target, text, element, [x]))


def _refutation(target, text, element, row, number_of):
    """The row is given as the bytes of a file, since text cannot spell every NaN."""
    data = b"".join(number_of(x).to_bytes(element.size, "little") for x in row)
    escaped = "".join(f"\\{byte:03o}" for byte in data)
    note = f" by the bits {', '.join(hex(number_of(x)) for x in row)}"
    setup = f"printf '{escaped}' > row.bin\n"
    return refuted(command_for(target), text, [["row.bin"]], note, setup)


def _extreme(x, y, element, by):
    first, second = (x, y) if by == "max" else (y, x)
    if element.kind is not Kind.FLOAT:
        return z3.If(is_before(first, second, element), y, x)
    sort = SORTS[element.name]
    a, c = (z3.fpBVToFP(bits, sort) for bits in (first, second))
    is_below = z3.Or(z3.fpLT(a, c), z3.And(z3.fpIsNegative(a), z3.fpIsPositive(c)))
    return z3.If(z3.Or(z3.fpIsNaN(a), z3.fpIsNaN(c)), numpys_nan(sort), z3.If(is_below, y, x))


def _reduction(element, by):
    row, one = (f"!hist.tile<1x{cols}x{element}>" for cols in (5, 1))
    return f"""func.func @f(%src: {row}) -> {one} {{
  %found = hist.reduce %src by {by} axis 1 : ({row}) -> {one}
  func.return %found : {one}
}}"""


def _finds_the_extreme(target, element, by):
    text, (x, y) = _reduction(element, by), z3.BitVecs("x y", element.bits)
    row = [x, x, y, x, x]
    run, found = run_lowered(text, target, [row], element.bits)
    holds = z3.And(found(0) == _extreme(x, y, element, by), *run.needs)
    return prove(holds, partial(_refutation, target, text, element, row))


def _combines_extremes(element, by):
    """Of the results for two pieces of a row, whose only NaN is `np.nan`."""
    module = source.parse(_reduction(element, by))
    (op,) = (op for op in module.walk() if isinstance(op, hist.ReduceOp))

    def body(x, y):
        return [[b.result(step) for step in op.combiner(x.ssa, y.ssa)][-1]]

    built = Built(body, element.bits, element.bits)
    are_results = z3.And([x == _extreme(x, x, element, by) for x in built.inputs])
    is_right = built.results[0] == _extreme(*built.inputs, element, by)
    return built.prove(it_gives_the_extreme=z3.Implies(are_results, is_right))


def claims():
    for name, element in ELEMENTS.items():
        is_quick = name == "f32"
        yield Claim(f"keys of {name}", partial(_keys_are_in_order, element), quick=True)
        check = partial(_host_bests_are_in_order, element)
        yield Claim(f"keys of the best {name} on host", check, is_quick)
        for largest, end in ((False, "smallest"), (True, "largest")):
            check = partial(_host_compares_as_keys_do, element, largest)
            yield Claim(f"bounds on {name}, {end} first, on host", check, is_quick)
            if element.kind is Kind.FLOAT:
                check = partial(_host_lanes_are_in_order, element, largest)
                yield Claim(f"keys of lines of {name}, {end} first, on host", check, is_quick)
            check = partial(_ascend_cuts_as_keys_do, element, largest)
            yield Claim(f"cuts of {name}, {end} first, on ascend", check, is_quick)
        for target, byte in product(("ascend", "linx"), range(element.size)):
            check = partial(_counts_the_keys_byte, target, element, byte)
            yield Claim(
                f"byte {byte} of keys of {name} on {target}", check, (name, byte) == ("f16", 1)
            )
        for by in ("min", "max"):
            for target in ("scalar", "host", "sve2", "ascend", "linx"):
                check = partial(_finds_the_extreme, target, element, by)
                yield Claim(f"{by} of {name} on {target}", check, is_quick and by == "min")
            if element.kind is Kind.FLOAT:
                yield Claim(f"{by} of pieces of {name}", partial(_combines_extremes, element, by))
