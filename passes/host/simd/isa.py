"""The families of CPU that get their own code, and their instructions as builder calls."""

from enum import Enum

from xdsl.dialects.builtin import IntegerAttr, i64

from tilehist.dialects import avx
from tilehist.dialects.common.types import integer, vector_type
from tilehist.passes import builder as b
from tilehist.passes.builder import I8, I32, I64, INDEX, Buffer, Constant, Value


class Isa(Enum):
    """Best first. Each value is the spelling of the pass option."""

    AVX512_GFNI = "avx512-gfni"
    AVX512 = "avx512"
    AVX2 = "avx2"
    GENERIC = "generic"

    @property
    def features(self) -> frozenset[str]:
        avx2 = frozenset(["avx", "avx2", "f16c", "fma"])
        avx512 = avx2 | {"avx512f", "avx512bw", "avx512dq", "avx512vl"}
        return {
            Isa.AVX512_GFNI: avx512 | {"avx512vbmi", "avx512vbmi2", "avx512bitalg", "gfni"},
            Isa.AVX512: avx512,
            Isa.AVX2: avx2,
            Isa.GENERIC: frozenset[str](),
        }[self]

    @property
    def is_avx512(self) -> bool:
        """Whether there are masked loads of any width, and compression of 32-bit lanes."""
        return self in (Isa.AVX512_GFNI, Isa.AVX512)

    @property
    def register_bytes(self) -> int:
        return 64 if self.is_avx512 else 32 if self is Isa.AVX2 else 16


def lanes_for(isa: Isa, buffer: Buffer) -> int:
    return isa.register_bytes // buffer.element_bytes


def mask_lanes_for(isa: Isa, buffer: Buffer) -> int:
    """The same, but at least 8, because the bits of a mask must fill an integer type."""
    return max(lanes_for(isa, buffer), 8)


def count_lanes(mask: Value) -> Value:
    """The active lanes of a mask, or of its bits."""
    return b.popcount((b.to_bits(mask) if mask.is_vector else mask).to(I64)).to(INDEX)


def compress(value: Value, mask: Value) -> Value:
    return b.result(avx.CompressOp([value.ssa, mask.ssa], value.type))


def look_up(low: Value, high: Value, indices: Value) -> Value:
    return b.result(avx.LookUpOp([low.ssa, indices.ssa, high.ssa], indices.type))


def shuffle_bytes(value: Value, indices: Value) -> Value:
    """Reorder 8 bytes."""
    operands = [b.concatenate([part, b.zeros(8, I8)]).ssa for part in (value, indices)]
    return b.take(b.result(avx.ShuffleBytesOp(operands, vector_type(16, I8))), range(8))


def look_up_nibbles(table: Value, nibbles: Value) -> Value:
    """For each of 32 numbers below 16, that byte of a table of 16."""
    return b.result(
        avx.ShuffleBytesOp([b.concatenate([table, table]).ssa, nibbles.ssa], nibbles.type)
    )


def permute(value: Value, indices: Value) -> Value:
    """Reorder the eight 32-bit parts of a register of AVX2."""
    moved = b.result(avx.PermuteOp([b.bitcast(value, I32).ssa, indices.ssa], indices.type))
    return b.bitcast(moved, integer(value.bits))


def full_adder(x: Value, y: Value, z: Value) -> tuple[Value, Value]:
    """The sum and the carry of three bits, in each of 512 positions."""

    def logic(table: int, *inputs: Value) -> Value:
        operands = [value.ssa for value in inputs]
        return b.result(avx.TernaryLogicOp(operands, x.type, table=IntegerAttr(table, i64)))

    # The carry is the majority. Taking it from the sum lets each instruction overwrite an input.
    total = logic(0b10010110, x, y, z)
    return total, logic(0b11010100, y, z, total)


def count_bit_positions(value: Value) -> Value:
    """In each group of 8 bytes, byte j becomes the number of those bytes that have bit j set."""
    single_bits = Constant([1 << (lane % 8) for lane in range(64)], vector_type(64, I8))
    operands = [single_bits.ssa, b.bitcast(value, I8).ssa]
    return b.popcount(b.result(avx.AffineOp(operands, single_bits.type)))
