"""
Runs lowered IR on terms of the solver instead of numbers.

An integer is a bit vector, also an `i1`. Branches, loop bounds and addresses must be plain numbers,
so a run is one straight line. A vector works out a lane only when it is asked for, which keeps a
register of 256 lanes cheap. Where an op's result is undefined or up to the chip, it is a new
variable, so a proof holds whatever that turns out to be.
"""

import operator
import sys
from collections import namedtuple
from functools import reduce

import z3
from xdsl.dialects import arith

from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import as_vector, bits_of, is_float, lanes_of, scalar_of

sys.setrecursionlimit(50_000)  # A lane asks for the lanes before it, through hundreds of ops.

SORTS = {"f16": z3.Float16(), "bf16": z3.FPSort(8, 8), "f32": z3.Float32(), "f64": z3.Float64()}
NEAREST = z3.RNE()

Float = namedtuple("Float", "number bits")
"""The solver's floats have only one NaN, so the bits go along."""
Pointer = namedtuple("Pointer", "address size")


class Lanes:
    def __init__(self, count, lane):
        self.count, self._lane, self._known = count, lane, {}

    def __getitem__(self, number):
        if number not in self._known:
            self._known[number] = self._lane(number)
        return self._known[number]

    def __iter__(self):
        return (self[number] for number in range(self.count))

    @property
    def as_bytes(self):
        size = self[0].size() // 8
        return Lanes(self.count * size, lambda at: byte_of(self[at // size], at % size))


def number_of(term):
    assert z3.is_bv_value(term), f"control flow or an address depends on the data: {term}"
    return term.as_long()


def bit(condition):
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def folded(function, *operands):
    term = function(*operands)
    return z3.simplify(term) if all(map(z3.is_bv_value, operands)) else term


def resized(term, bits, *, signed=False):
    extra, extend = bits - term.size(), z3.SignExt if signed else z3.ZeroExt
    if extra == 0:
        return term
    return folded(lambda x: extend(extra, x) if extra > 0 else z3.Extract(bits - 1, 0, x), term)


def byte_of(term, number):
    return folded(lambda x: z3.Extract(8 * number + 7, 8 * number, x), term)


def joined(parts):
    """Little-endian."""
    return parts[0] if len(parts) == 1 else folded(z3.Concat, *parts[::-1])


def as_lanes(vector, bits):
    """The same bytes in lanes of another width."""
    data, size = vector.as_bytes, bits // 8
    return Lanes(data.count // size, lambda i: joined([data[i * size + n] for n in range(size)]))


def choose(condition, if_true, if_false):
    """Between two functions' results. One that cannot be chosen is not called."""
    if z3.is_bv_value(condition):
        return if_true() if condition.as_long() else if_false()
    yes, no = if_true(), if_false()
    if isinstance(yes, Float):
        return Float(*(z3.If(condition == 1, *pair) for pair in zip(yes, no, strict=True)))
    if isinstance(yes, Lanes):
        return Lanes(yes.count, lambda i: choose(condition, lambda: yes[i], lambda: no[i]))
    return z3.If(condition == 1, yes, no)


def as_float(bits, name):
    return Float(z3.fpBVToFP(bits, SORTS[name]), bits)


def bits_of_number(number, nan):
    return z3.If(z3.fpIsNaN(number), nan, z3.fpToIEEEBV(number))


INTEGER_OPS = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "divui": z3.UDiv,
    "remui": z3.URem,
    "shli": operator.lshift,
    "shrui": z3.LShR,
    "shrsi": operator.rshift,
    "minui": lambda x, y: z3.If(z3.ULT(x, y), x, y),
    "maxui": lambda x, y: z3.If(z3.ULT(x, y), y, x),
    "minsi": lambda x, y: z3.If(x < y, x, y),
    "maxsi": lambda x, y: z3.If(x < y, y, x),
}
RELATIONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    **{f"s{name}": getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
    **{f"u{name}": getattr(z3, f"U{name.upper()}") for name in ("lt", "le", "gt", "ge")},
}
FLOAT_OPS = {
    "addf": lambda x, y: z3.fpAdd(NEAREST, x, y),
    "subf": lambda x, y: z3.fpSub(NEAREST, x, y),
    "mulf": lambda x, y: z3.fpMul(NEAREST, x, y),
    "divf": lambda x, y: z3.fpDiv(NEAREST, x, y),
    "sqrt": lambda x: z3.fpSqrt(NEAREST, x),
    "floor": lambda x: z3.fpRoundToIntegral(z3.RTN(), x),
    "ceil": lambda x: z3.fpRoundToIntegral(z3.RTP(), x),
    "trunc": lambda x: z3.fpRoundToIntegral(z3.RTZ(), x),
    "roundeven": lambda x: z3.fpRoundToIntegral(NEAREST, x),
}
CONVERSIONS = {
    "extf": lambda x, sort: z3.fpFPToFP(NEAREST, x.number, sort),
    "truncf": lambda x, sort: z3.fpFPToFP(NEAREST, x.number, sort),
    "sitofp": lambda x, sort: z3.fpSignedToFP(NEAREST, x, sort),
    "uitofp": lambda x, sort: z3.fpUnsignedToFP(NEAREST, x, sort),
}
_ORDERED = {
    "eq": z3.fpEQ,
    "gt": z3.fpGT,
    "ge": z3.fpGEQ,
    "lt": z3.fpLT,
    "le": z3.fpLEQ,
    "ne": lambda x, y: z3.Or(z3.fpLT(x, y), z3.fpGT(x, y)),
}


def compare_floats(predicate, x, y):
    unordered = z3.Or(z3.fpIsNaN(x), z3.fpIsNaN(y))
    plain = {"true": True, "false": False, "uno": unordered, "ord": z3.Not(unordered)}
    if predicate in plain:
        return z3.And(plain[predicate])
    holds = _ORDERED[predicate[1:]](x, y)
    return z3.Or(holds, unordered) if predicate.startswith("u") else holds


def fits_integer(number, bits):
    whole, limit = FLOAT_OPS["trunc"](number), z3.FPVal(2.0 ** (bits - 1), number.sort())
    return z3.And(z3.fpGEQ(whole, -limit), z3.fpLT(whole, limit))


def predicate_of(op):
    """In the words of MLIR's syntax."""
    if isinstance(op, arith.CmpiOp | arith.CmpfOp):
        names = arith.CMPI_COMPARISON_OPERATIONS
        names = arith.CMPF_COMPARISON_OPERATIONS if isinstance(op, arith.CmpfOp) else names
        return names[op.predicate.value.data]
    return str(op.predicate.data)


class Memory:
    """One space of addresses. Each write is kept, so that a lazy load can see memory as it was."""

    def __init__(self, writes=()):
        self._writes = list(writes)

    def snapshot(self):
        return Memory(self._writes)

    def write(self, address, size, lanes, mask=None):
        self._writes.append((address, size, lanes, mask))

    def read(self, address, size):
        for start, own, lanes, mask in reversed(self._writes):
            if start - size < address < start + own * lanes.count:
                lane, offset = divmod(address - start, own)
                if size > 1 and (offset or own != size):
                    break
                if mask is None or number_of(mask[lane]):
                    return lanes[lane] if own == size else byte_of(lanes[lane], offset)
        if size == 1:
            return z3.BitVec(f"unwritten {address}", 8)
        return joined([self.read(address + byte, 1) for byte in range(size)])

    def load(self, address, size, count):
        then = self.snapshot()
        return Lanes(count, lambda i: then.read(address + i * size, size))


RULES = {}


def rule(*names):
    """Registers `function(run, op, *operands)`, which gives the op's result or results."""

    def register(function):
        RULES.update(dict.fromkeys(names, function))
        return function

    return register


def each_lane(*names):
    """The same for what an op does in one lane. A scalar operand serves every lane."""

    def register(function):
        def lifted(run, op, *operands):
            def lane(number):
                own = [x[number] if isinstance(x, Lanes) else x for x in operands]
                run.lane = number
                return function(run, op, *own)

            vectors = [x for x in operands if isinstance(x, Lanes)]
            return Lanes(vectors[0].count, lane) if vectors else lane(0)

        rule(*names)(lifted)
        return function

    return register


class Run:
    def __init__(self, module):
        self.memory, self.lane = Memory(), 0
        self.needs = []
        """What must hold for the ops that have been worked out to be defined."""
        self.junk = {}
        """The variable for each result that is up to the chip, by its op and lane."""
        self._functions, self._values, self._regions = functions_of(module), {}, 0

    def allocate(self, size):
        """A buffer that lies far from all others."""
        self._regions += 1
        return Pointer(self._regions << 32, size)

    def any_bits(self, op, bits):
        assert (op, self.lane) not in self.junk, "an op in a loop would need a variable each turn"
        return self.junk.setdefault((op, self.lane), z3.BitVec(f"{id(op)} {self.lane}", bits))

    def named(self, name):
        """The term of the one value that has this name in the IR."""
        (term,) = (term for value, term in self._values.items() if value.name_hint == name)
        return term

    def call(self, name, arguments):
        return self.block(self._functions[name].body.block, arguments)

    def block(self, block, arguments=()):
        self._values.update(zip(block.args, arguments, strict=True))
        *body, end = block.ops
        for op in body:
            assert op.name in RULES, f"no symbolic rule for {op.name}"
            found = RULES[op.name](self, op, *(self._values[value] for value in op.operands))
            results = found if isinstance(found, list) else [found] * len(op.results)
            self._values.update(zip(op.results, results, strict=True))
        return [self._values[value] for value in end.operands]


def short_name(op):
    return op.name.partition(".")[2]


def _type_name(op):
    return scalar_of(op.result_types[0]).name


@rule("arith.constant")
def _constant(run, op):
    kind, bits = op.result.type, bits_of(op.result.type)
    if is_float(kind):
        return as_float(z3.BitVecVal(float_bits(op.value), bits), kind.name)
    if as_vector(kind) is None:
        return z3.BitVecVal(op.value.value.data, bits)
    numbers = op.value.get_values()
    return Lanes(lanes_of(kind), lambda i: z3.BitVecVal(numbers[i % len(numbers)], bits))


@each_lane(*(f"arith.{name}" for name in INTEGER_OPS))
def _integer_op(run, op, x, y):
    name = short_name(op)
    for wire, other in ((x, y), (y, x)):
        if hasattr(wire, "through"):  # Of a sorting network, which has its own algebra.
            return wire.through(name, other)
    if name.startswith("sh"):
        run.needs.append(folded(lambda distance: z3.ULT(distance, x.size()), y))
    elif name in ("divui", "remui"):
        run.needs.append(folded(lambda divisor: divisor != 0, y))
    return folded(INTEGER_OPS[name], x, y)


@each_lane("arith.cmpi", "vec.cmp")
def _compare(run, op, x, y):
    return folded(lambda *pair: bit(RELATIONS[predicate_of(op)](*pair)), x, y)


@rule("arith.select")
def _select(run, op, condition, yes, no):
    return choose(condition, lambda: yes, lambda: no)


@rule("vec.select")
def _select_lanes(run, op, mask, yes, no):
    return Lanes(mask.count, lambda i: choose(mask[i], lambda: yes[i], lambda: no[i]))


@each_lane("arith.extui", "arith.trunci", "vec.resize", "arith.extsi", "arith.index_cast")
def _resize(run, op, x):
    signed = short_name(op) in ("extsi", "index_cast")
    return resized(x, bits_of(op.result_types[0]), signed=signed)


def leading_zeros(x):
    count = z3.BitVecVal(x.size(), x.size())
    for place in range(x.size()):
        count = z3.If(z3.Extract(place, place, x) == 1, x.size() - 1 - place, count)
    return count


@each_lane("math.ctlz")
def _leading_zeros(run, op, x):
    return folded(leading_zeros, x)


@each_lane("arith.bitcast")
def _bitcast(run, op, x):
    return x.bits if isinstance(x, Float) else as_float(x, _type_name(op))


def _with_any_nan(run, op, number):
    fraction, bits = number.sbits() - 1, bits_of(op.result_types[0])
    quiet = (1 << (bits - 1)) - (1 << (fraction - 1))
    return Float(number, bits_of_number(number, run.any_bits(op, bits) | quiet))


@each_lane(*(f"{'arith' if name.endswith('f') else 'math'}.{name}" for name in FLOAT_OPS))
def _float_op(run, op, *operands):
    return _with_any_nan(run, op, FLOAT_OPS[short_name(op)](*(x.number for x in operands)))


@each_lane(*(f"arith.{name}" for name in CONVERSIONS), "vec.sitofp", "vec.uitofp")
def _to_float(run, op, x):
    return _with_any_nan(run, op, CONVERSIONS[short_name(op)](x, SORTS[_type_name(op)]))


@each_lane("arith.fptosi", "vec.fptosi")
def _to_integer(run, op, x):
    bits = bits_of(op.result_types[0])
    run.needs.append(fits_integer(x.number, bits))
    return z3.fpToSBV(z3.RTZ(), x.number, z3.BitVecSort(bits))


@each_lane("arith.cmpf", "vec.cmpf")
def _compare_floats(run, op, x, y):
    return bit(compare_floats(predicate_of(op), x.number, y.number))


@rule("func.call")
def _call(run, op, *arguments):
    return run.call(op.callee.string_value(), arguments)


@rule("scf.for")
def _for(run, op, start, stop, step, *carried):
    for turn in range(*(bound.as_signed_long() for bound in (start, stop, step))):
        carried = run.block(op.body.block, [z3.BitVecVal(turn, start.size()), *carried])
    return list(carried)


@rule("scf.while")
def _while(run, op, *carried):
    while True:
        goes_on, *passed = run.block(op.before_region.block, carried)
        if not number_of(goes_on):
            return passed
        carried = run.block(op.after_region.block, passed)


@rule("scf.if")
def _if(run, op, condition):
    region = op.true_region if number_of(condition) else op.false_region
    return run.block(region.block) if region.blocks else []


def place(pointer, position):
    number_of(position)
    return pointer.address + position.as_signed_long() * pointer.size


@rule("memref.alloca")
def _allocate(run, op):
    return run.allocate(bits_of(op.memref.type) // 8)


@rule("memref.view")
def _view(run, op, pointer, offset, *sizes):
    return Pointer(place(pointer, offset), bits_of(op.result.type) // 8)


@rule("memref.load")
def load_one(run, op, pointer, position):
    return run.memory.read(place(pointer, position), pointer.size)


@rule("memref.store")
def store_one(run, op, value, pointer, position):
    run.memory.write(place(pointer, position), pointer.size, Lanes(1, lambda _: value))


@rule("vector.load", "vector.maskedload")
def _load(run, op, pointer, position, mask=None, others=None):
    loaded = run.memory.load(place(pointer, position), pointer.size, lanes_of(op.result.type))
    return loaded if mask is None else _select_lanes(run, op, mask, loaded, others)


@rule("vector.store")
def _store(run, op, vector, pointer, position):
    run.memory.write(place(pointer, position), pointer.size, vector)


@rule("vector.maskedstore")
def _masked_store(run, op, pointer, position, mask, vector):
    run.memory.write(place(pointer, position), pointer.size, vector, mask)


@rule("vector.broadcast")
def broadcast(run, op, scalar):
    return Lanes(lanes_of(op.result_types[0]), lambda _: scalar)


@rule("vector.create_mask")
def first_lanes(run, op, count):
    number_of(count)
    active = count.as_signed_long()
    return Lanes(lanes_of(op.result_types[0]), lambda i: z3.BitVecVal(i < active, 1))


@rule("vector.shuffle")
def _shuffle(run, op, first, second):
    picks = [divmod(pick, first.count) for pick in op.mask.get_values()]
    return Lanes(len(picks), lambda i: (first, second)[picks[i][0]][picks[i][1]])


@rule("vector.bitcast")
def _bitcast_lanes(run, op, vector):
    return as_lanes(vector, bits_of(op.result.type))


@rule("vector.reduction")
def _reduction(run, op, vector):
    name = op.kind.data if op.kind.data in INTEGER_OPS else f"{op.kind.data}i"
    return reduce(lambda x, y: folded(INTEGER_OPS[name], x, y), vector)


@rule("vec.to_bits")
def _to_bits(run, op, mask):
    return joined(list(mask))


@rule("vec.vscale")
def _vscale(run, op):
    return z3.BitVecVal(1, 64)
