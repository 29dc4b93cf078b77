"""Floats that arithmetic gets wrong first, and maps of one float op."""

import numpy as np

from support.cases import DTYPES, tile

FLOATS = ("f16", "bf16", "f32", "f64")
FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52}
PREDICATES = """false oeq ogt oge olt ole one ord
    ueq ugt uge ult ule une uno true""".split()  # noqa: SIM905


def width(kind):
    return int(kind.lstrip("bfi"))


def hard_floats(rng, kind, count):
    """Bits with few digits or long runs of them, at the ends of the range and around 1."""
    bits, fraction = width(kind), FRACTION_BITS[kind]
    top = (1 << (bits - 1 - fraction)) - 1
    near = [0, 0, 1, top // 2, top // 2 + fraction, top // 2 + 31, top // 2 + 63, top, top]
    near += [top // 2 + step for step in (-149, -126, -24, -14, 15, 127, -top // 4, top // 4)]
    exponents = np.clip(rng.choice(near, count) + rng.integers(-2, 3, count), 0, top)
    exponents = np.where(rng.random(count) < 0.1, rng.integers(0, top, count), exponents)
    signs = rng.integers(0, 2, count, np.uint64) << (bits - 1)
    found = signs | (np.uint64(exponents) << fraction) | hard_digits(rng, fraction, count)
    return found.astype(f"u{bits // 8}")


def hard_digits(rng, bits, count):
    def powers():
        return np.uint64(1) << rng.integers(0, bits, count, np.uint64)

    noise, one = rng.integers(0, 1 << bits, count, np.uint64), np.uint64(1)
    kinds = [noise, noise & -powers(), noise & (powers() - one), noise * 0, powers() - powers()]
    kinds += [powers() + powers(), powers() + powers() - one, ~(noise * 0)]
    return np.choose(rng.integers(0, len(kinds), count), kinds) & ((1 << bits) - 1)


def hard_operands(rng, kinds, count):
    """A row of bits for each type. Some of the second lie just beside the first, to cancel it."""
    rows = [
        hard_floats(rng, kind, count)
        if kind in FLOATS
        else hard_digits(rng, width(kind), count).astype(f"u{width(kind) // 8}")
        for kind in kinds
    ]
    if len(rows) == 2:
        twin = rows[0] ^ (rows[1] & (3 | (1 << (width(kinds[0]) - 1))))
        rows[1] = np.where(rng.random(count) < 0.15, twin, rows[1])
    return [row[None] for row in rows]


def single_ops():
    """Each form of each float op: its text on `%x0` and `%x1`, its operands, and its result."""
    for kind in ("f32", "f64"):
        for op in ("addf", "subf", "mulf", "divf", "minimumf", "maximumf"):
            yield f"arith.{op} %x0, %x1 : {kind}", (kind, kind), kind
        for predicate in PREDICATES:
            yield f"arith.cmpf {predicate}, %x0, %x1 : {kind}", (kind, kind), "i1"
        for op in ("sqrt", "floor", "ceil", "trunc", "roundeven"):
            yield f"math.{op} %x0 : {kind}", (kind,), kind
        for whole in ("i8", "i16", "i32", "i64"):
            yield f"arith.sitofp %x0 : {whole} to {kind}", (whole,), kind
            yield f"arith.uitofp %x0 : {whole} to {kind}", (whole,), kind
        for whole in ("i32", "i64"):
            yield f"arith.fptosi %x0 : {kind} to {whole}", (kind,), whole
    for source in FLOATS:
        for target in (kind for kind in FLOATS if kind != source):
            op = "extf" if width(target) > width(source) else "truncf"
            yield f"arith.{op} %x0 : {source} to {target}", (source,), target


def maps_of(forms, cols="?"):
    """A function with a map for each form, all of one type of operands. It takes and gives bits."""

    def row(kind):
        return tile((1, cols), DTYPES[f"ui{max(8, width(kind))}"])

    (kinds,) = {kinds for _, kinds, _ in forms}
    names = ", ".join(f"%a{n}" for n in range(len(kinds)))
    taken = ", ".join(
        f"%{'b' if kind in FLOATS else 'x'}{n}: i{width(kind)}" for n, kind in enumerate(kinds)
    )
    casts = " ".join(
        f"%x{n} = arith.bitcast %b{n} : i{width(kind)} to {kind}"
        for n, kind in enumerate(kinds)
        if kind in FLOATS
    )
    lines = []
    for number, (text, _, result) in enumerate(forms):
        bits = f"i{max(8, width(result))}"
        cast = "extui" if result == "i1" else "bitcast"
        end = "%r" if bits == result else f"%s = arith.{cast} %r : {result} to {bits} hist.yield %s"
        steps = text if "%r =" in text else f"%r = {text}"
        lines.append(
            f"%m{number} = hist.map {names} : ({', '.join(map(row, kinds))}) -> {row(result)} "
            f"({taken}) {{ {casts} {steps} {'hist.yield ' * (bits == result)}{end} : {bits} }}"
        )
    arguments = ", ".join(f"%a{n}: {row(kind)}" for n, kind in enumerate(kinds))
    results = ", ".join(row(result) for _, _, result in forms)
    given = ", ".join(f"%m{number}" for number in range(len(forms)))
    body = "\n".join(lines)
    return (
        f"func.func @f({arguments}) -> ({results}) {{\n{body}\nfunc.return {given} : {results} }}"
    )
