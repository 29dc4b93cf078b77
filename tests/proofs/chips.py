"""Symbolic rules for the instructions of Ascend, on one core, and of LinxISA, on one row."""

from functools import reduce

import z3

from tilehist.dialects import linx
from tilehist.dialects.common.types import bits_of, lanes_of

from proofs import symbolic
from proofs.solving import always_holds
from proofs.symbolic import (
    INTEGER_OPS,
    RELATIONS,
    Lanes,
    Pointer,
    bit,
    byte_of,
    choose,
    each_lane,
    folded,
    number_of,
    place,
    resized,
    rule,
    short_name,
)

_LOCAL_MEMORY = 1 << 24
_ASCEND_OPS = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor")},
    **{name: f"{name}ui" for name in ("div", "min", "max")},
    **{"shift_left": "shli", "shift_right": "shrui"},
}
_LINX_OPS = {
    **{name: INTEGER_OPS[f"{name}i"] for name in ("add", "sub", "mul", "and", "or", "xor")},
    "sll": lambda x, y: x << (y & 63),
    "srl": lambda x, y: z3.LShR(x, y & 63),
    "sra": lambda x, y: x >> (y & 63),
    "divu": z3.UDiv,
    "remu": z3.URem,
    "div": lambda x, y: x / y,
    "rem": z3.SRem,
}
_LINX_RELATIONS = {"eq": "eq", "ne": "ne", "lt": "slt", "ge": "sge", "ltu": "ult", "geu": "uge"}
_TILE_OPS = {"tadd": "addi", "tsub": "subi", "tmul": "muli", "tmuls": "muli", "tmax": "maxui"}


def _word(number):
    return z3.BitVecVal(number, 64)


def _combined(name, terms):
    return reduce(lambda x, y: folded(INTEGER_OPS[name], x, y), terms)


@rule("ascend.set_flag", "ascend.wait_flag", "ascend.barrier", "ascend.local_barrier")
def _synchronize(run, op, *slot):
    """One op runs after another here anyway."""


@rule("ascend.core_index", "ascend.core_count")
def _cores(run, op):
    return _word(short_name(op) == "core_count")


@rule("ascend.local_buffer")
def _local_buffer(run, op):
    return Pointer(_LOCAL_MEMORY + op.address.value.data, bits_of(op.results[0].type.element) // 8)


@rule("ascend.advance")
def _advance(run, op, pointer, distance):
    return Pointer(place(pointer, distance), pointer.size)


@rule("ascend.copy_in")
def _copy_in(run, op, local, source, position, count):
    elements = run.memory.load(place(source, position), source.size, number_of(count))
    run.memory.write(local.address, source.size, elements)


@rule("ascend.copy_out")
def _copy_out(run, op, local, target, position, count):
    elements = run.memory.load(local.address, target.size, number_of(count))
    run.memory.write(place(target, position), target.size, elements)


rule("ascend.get_value", "ascend.read_global")(symbolic.load_one)
rule("ascend.duplicate")(symbolic.broadcast)


@rule("ascend.set_value")
def _set_value(run, op, pointer, position, value):
    symbolic.store_one(run, op, value, pointer, position)


@rule("ascend.load", "ascend.load_deinterleaved")
def _load(run, op, pointer, offset):
    kind, parts = op.result_types[0], len(op.results)
    loaded = run.memory.load(place(pointer, offset), bits_of(kind) // 8, parts * lanes_of(kind))
    return [Lanes(lanes_of(kind), lambda i, n=n: loaded[parts * i + n]) for n in range(parts)]


@rule("ascend.store")
def _store(run, op, pointer, offset, register, mask):
    run.memory.write(place(pointer, offset), bits_of(op.operand_types[2]) // 8, register, mask)


@rule("ascend.create_mask")
def _all_lanes(run, op):
    return symbolic.broadcast(run, op, z3.BitVecVal(1, 1))


@rule("ascend.update_mask")
def _first_lanes(run, op, count):
    lanes = lanes_of(op.result_types[0])
    rest = folded(lambda n: z3.If(z3.ULT(n, lanes), 0, n - lanes), count)
    return [Lanes(lanes, lambda i: folded(lambda n: bit(z3.UGT(n, i)), count)), rest]


@each_lane(*(f"ascend.{name}" for name in _ASCEND_OPS))
def _lane_by_lane(run, op, x, y, active):
    name = _ASCEND_OPS[short_name(op)]
    found = folded(INTEGER_OPS[name], x, y)
    if name in ("divui", "shli", "shrui"):
        defined = folded(lambda y: bit(y != 0 if name == "divui" else z3.ULT(y, x.size())), y)
        found = choose(defined, lambda: found, lambda: run.any_bits(op, x.size()))
    return choose(active, lambda: found, lambda: z3.BitVecVal(0, x.size()))


@each_lane("ascend.compare", "ascend.compares")
def _compare(run, op, x, y, active):
    relation = RELATIONS.get(op.relation.data) or RELATIONS[f"u{op.relation.data}"]
    return folded(lambda x, y, active: bit(relation(x, y)) & active, x, y, active)


@rule("ascend.select")
def _select(run, op, yes, no, mask):
    return symbolic.RULES["vec.select"](run, op, mask, yes, no)


@rule("ascend.interleave")
def _interleave(run, op, *pair):
    count = pair[0].count
    return [Lanes(count, lambda i, n=n: pair[i % 2][(n * count + i) // 2]) for n in range(2)]


@rule("ascend.deinterleave")
def _deinterleave(run, op, *pair):
    count = pair[0].count
    return [Lanes(count, lambda i, n=n: pair[2 * i // count][2 * i % count + n]) for n in range(2)]


@rule("ascend.reduce")
def _reduce(run, op, source, mask):
    """Only lane 0 is defined."""
    name = {"min": "minui", "max": "maxui"}[op.reduction.data]
    found = _combined(name, (source[i] for i in range(mask.count) if number_of(mask[i])))
    return Lanes(source.count, lambda i: z3.FreshConst(found.sort()) if i else found)


@rule("ascend.histograms")
def _histograms(run, op, counters, source, mask):
    digits = [source[i] for i in range(mask.count) if number_of(mask[i])]
    first = counters.count * (op.half.data == "high")
    counts = RELATIONS["ule" if op.counting.data == "accumulate" else "eq"]

    def counter(i):
        return sum((resized(bit(counts(digit, first + i)), 16) for digit in digits), counters[i])

    return Lanes(counters.count, counter)


@rule("linx.address")
def _address(run, op, pointer):
    return _word(pointer.address)


@rule("linx.movr", "linx.zero")
def _move(run, op, source=None):
    return _word(0) if source is None else source


@rule("linx.lui")
def _upper_immediate(run, op):
    return _word(op.imm.value.data << 12)


def _scalar(run, mnemonic, x, y):
    if mnemonic.startswith("cmp."):
        relation = RELATIONS[_LINX_RELATIONS[mnemonic.removeprefix("cmp.")]]
        return folded(lambda x, y: resized(bit(relation(x, y)), 64), x, y)
    if mnemonic in ("divu", "remu", "div", "rem"):
        run.needs.append(y != 0)
    if mnemonic == "mul" and z3.is_true(z3.simplify(z3.Extract(63, 1, x) == 0)):
        return folded(lambda flag, y: z3.If(z3.Extract(0, 0, flag) == 1, y, 0), x, y)
    return folded(_LINX_OPS[mnemonic], x, y)


@rule(*(kind.name for kind in linx.BINARY_OPS.values()), "linx.cmp")
def _on_registers(run, op, x, y):
    return _scalar(run, op.mnemonic, x, folded(lambda y: y << op.rr_shift, y) if op.rr_shift else y)


@rule(*(kind.name for kind in linx.IMMEDIATE_OPS.values()))
def _with_immediate(run, op, x=None):
    return _scalar(run, op.mnemonic[:-1], _word(0) if x is None else x, _word(op.immediate))


@rule("linx.while")
def _while(run, op, *operands):
    relation = op.relation
    while number_of(_scalar(run, f"cmp.{relation.data}", *operands[:2])):
        operands, relation = run.block(op.body.block, operands[2:]), op.end.relation
    return list(operands[2:])


def _scalar_place(op, base, index=None):
    return number_of(base) + (0 if index is None else number_of(index)) * op.size + op.distance


@rule("linx.load")
def _scalar_load(run, op, *where):
    return resized(run.memory.read(_scalar_place(op, *where), op.size), 64)


@rule("linx.store")
def _scalar_store(run, op, value, *where):
    cell = resized(value, 8 * op.size)
    run.memory.write(_scalar_place(op, *where), op.size, Lanes(1, lambda _: cell))


def _columns(op):
    rows, columns, _ = op.extents
    assert rows == 1
    return columns


@rule("linx.tload")
def _tile_load(run, op, base, *stride):
    return run.memory.load(number_of(base), op.data_type.size, _columns(op))


@rule("linx.tstore")
def _tile_store(run, op, tile, base, *stride):
    run.memory.write(number_of(base), op.data_type.size, Lanes(_columns(op), tile.__getitem__))


@rule("linx.texpands")
def _expand(run, op, scalar):
    return Lanes(_columns(op), lambda _: resized(scalar, 8 * op.data_type.size))


@each_lane(*(f"linx.{name}" for name in _TILE_OPS))
def _tile_op(run, op, x, y):
    if short_name(op) == "tmul":
        # Tiles choose by multiplying with 0, 1 or -1. Once that is proved, no multiplier is needed.
        if always_holds(z3.ULE(x, 1)):
            return z3.If(x == 0, 0, y)
        if always_holds(z3.ULE(x + 1, 2)):
            return z3.If(x == 0, 0, z3.If(x == 1, y, -y))
    apply, y = INTEGER_OPS[_TILE_OPS[short_name(op)]], resized(y, x.size())
    if short_name(op) in ("tadd", "tsub"):
        # Arm by arm, so that `max(x, y) - y` and `no + flag * (yes - no)` cancel.
        if any(y.eq(arm) for arm in _arms(x)):
            return z3.If(x.arg(0), *(z3.simplify(apply(arm, y)) for arm in _arms(x)))
        if _arms(y):
            return z3.If(y.arg(0), *(z3.simplify(apply(x, arm)) for arm in _arms(y)))
    return folded(apply, x, y)


def _arms(term):
    return term.children()[1:] if z3.is_app_of(term, z3.Z3_OP_ITE) else []


@each_lane("linx.tcvt")
def _convert(run, op, x):
    return resized(x, 8 * op.result_type.size)


@rule("linx.trowmax")
def _row_maximum(run, op, tile):
    return Lanes(1, lambda _: _combined("maxui", tile))


@rule("linx.thistogram")
def _tile_histogram(run, op, keys, idx):
    byte, bits = op.byte_number, 8 * op.result_type.size

    def counted(key, bin):
        above = reversed(range(byte + 1, op.data_type.size))
        passes = [byte_of(key, position) == idx[row] for row, position in enumerate(above)]
        return resized(bit(z3.And(z3.ULE(byte_of(key, byte), bin), *passes)), bits)

    return Lanes(256, lambda bin: sum(counted(keys[col], bin) for col in range(_columns(op))))
