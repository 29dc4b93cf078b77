"""Scalar instructions. Each op is named after its mnemonic, and works on 64 bits."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import I64, IntegerAttr, StringAttr
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
)
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.linx import isa
from tilehist.dialects.linx.types import RegisterType

TYPES = "attr-dict `:` functional-type(operands, results)"
SIGNED_IMMEDIATES = range(-(1 << (isa.IMMEDIATE_BITS - 1)), 1 << (isa.IMMEDIATE_BITS - 1))


def check_relation(relation: StringAttr) -> None:
    if relation.data not in isa.RELATIONS:
        raise VerifyException(f"a relation is one of {', '.join(isa.RELATIONS)}, found {relation}")


def _check_range(what: str, number: int, allowed: range) -> None:
    if number not in allowed:
        raise VerifyException(f"{what} must be from {allowed[0]} to {allowed[-1]}, found {number}")


class ScalarOp(IRDLOperation, ABC):
    """An op that gives one register, and changes nothing else."""

    IS_CONTEXT_FREE: ClassVar[bool] = True
    """Whether its types and properties alone make it valid, so that its like need no check."""

    rd = result_def(RegisterType)

    assembly_format: ClassVar[str | None] = f"operands {TYPES}"

    @property
    def mnemonic(self) -> str:
        return self.name.removeprefix("linx.")


@irdl_op_definition
class MoveOp(ScalarOp):
    """`c.movr`: `rd = rs`. To or from the stack, it is `sdi` or `ldi`."""

    name = "linx.movr"

    rs = operand_def(RegisterType)


class BinaryOp(ScalarOp, ABC):
    rl = operand_def(RegisterType)
    rr = operand_def(RegisterType)

    @property
    def rr_shift(self) -> int:
        """How far `rr` is shifted left before it is used."""
        return 0


@irdl_op_definition
class AddOp(BinaryOp):
    """`rd = rl + (rr << shl)`, for `shl` from 0 to 31."""

    name = "linx.add"

    shl = opt_prop_def(IntegerAttr[I64])

    assembly_format = f"$rl `,` $rr (`shl` $shl^)? {TYPES}"

    @property
    def rr_shift(self) -> int:
        return 0 if self.shl is None else self.shl.value.data

    def verify_(self) -> None:
        _check_range("the shift", self.rr_shift, range(32))


@irdl_op_definition
class CompareOp(BinaryOp):
    """1 if the relation holds, else 0. It is `eq`, `ne`, `lt`, `ge`, or unsigned `ltu` or `geu`."""

    name = "linx.cmp"

    relation = prop_def(StringAttr)

    assembly_format = f"$relation $rl `,` $rr {TYPES}"

    @property
    def mnemonic(self) -> str:
        return f"cmp.{self.relation.data}"

    def verify_(self) -> None:
        check_relation(self.relation)


class ImmediateOp(ScalarOp, ABC):
    """An op on a register and a number in the instruction. Without `rs` it reads `zero`."""

    RANGE: ClassVar[range] = range(1 << isa.IMMEDIATE_BITS)

    rs = opt_operand_def(RegisterType)
    imm = prop_def(IntegerAttr[I64])

    assembly_format: ClassVar[str | None] = f"($rs^ `,`)? $imm {TYPES}"

    @property
    def immediate(self) -> int:
        return self.imm.value.data

    def verify_(self) -> None:
        _check_range("the number", self.immediate, self.RANGE)


@irdl_op_definition
class ShiftOp(ImmediateOp):
    """`rd = rs << imm`, for `imm` from 0 to 31. Another name for `linx.slli`."""

    name = "linx.shift"
    RANGE: ClassVar = range(32)

    @property
    def mnemonic(self) -> str:
        return "slli"


@irdl_op_definition
class LuiOp(ScalarOp):
    """`rd = imm << 12`, for a signed `imm` of 20 bits."""

    name = "linx.lui"
    RANGE: ClassVar = range(
        -(1 << (isa.UPPER_IMMEDIATE_BITS - 1)), 1 << (isa.UPPER_IMMEDIATE_BITS - 1)
    )

    imm = prop_def(IntegerAttr[I64])

    assembly_format = "$imm attr-dict `:` type($rd)"

    def verify_(self) -> None:
        _check_range("the number", self.imm.value.data, self.RANGE)


def _binary(mnemonic: str, meaning: str) -> type[BinaryOp]:
    return irdl_op_definition(type(mnemonic, (BinaryOp,), _members(mnemonic, f"{meaning}.")))


def _immediate(mnemonic: str, meaning: str, numbers: range) -> type[ImmediateOp]:
    text = f"{meaning}, for `imm` from {numbers[0]} to {numbers[-1]}. Without `rs` it reads `zero`."
    members = _members(mnemonic, text) | {"RANGE": numbers, "__annotations__": {"RANGE": ClassVar}}
    return irdl_op_definition(type(mnemonic, (ImmediateOp,), members))


def _members(mnemonic: str, text: str) -> dict[str, object]:
    return {"name": f"linx.{mnemonic}", "__doc__": text, "__module__": __name__}


BINARY_OPS = {
    mnemonic: _binary(mnemonic, meaning)
    for mnemonic, meaning in {
        "sub": "`rd = rl - rr`",
        "mul": "`rd = rl * rr`, the low 64 bits",
        "divu": "`rd = rl / rr`, unsigned",
        "remu": "`rd = rl % rr`, unsigned",
        "div": "`rd = rl / rr`, signed and rounded towards zero",
        "rem": "`rd = rl % rr`, with the sign of `rl`",
        "and": "`rd = rl & rr`",
        "or": "`rd = rl | rr`",
        "xor": "`rd = rl ^ rr`",
        "sll": "`rd = rl << rr`",
        "srl": "`rd = rl >> rr`, filling with zeros",
        "sra": "`rd = rl >> rr`, filling with the sign",
    }.items()
} | {"add": AddOp}

IMMEDIATE_OPS = {
    mnemonic: _immediate(mnemonic, meaning, numbers)
    for mnemonic, meaning, numbers in (
        ("addi", "`rd = rs + imm`", ImmediateOp.RANGE),
        ("subi", "`rd = rs - imm`", ImmediateOp.RANGE),
        ("andi", "`rd = rs & imm`", SIGNED_IMMEDIATES),
        ("ori", "`rd = rs | imm`", SIGNED_IMMEDIATES),
        ("xori", "`rd = rs ^ imm`", SIGNED_IMMEDIATES),
        ("slli", "`rd = rs << imm`", range(64)),
        ("srli", "`rd = rs >> imm`, filling with zeros", range(64)),
        ("srai", "`rd = rs >> imm`, filling with the sign", range(64)),
        ("cmp.eqi", "`rd = rs == imm`", SIGNED_IMMEDIATES),
        ("cmp.ltui", "`rd = rs < imm`, unsigned", ImmediateOp.RANGE),
    )
}


class AccessOp(IRDLOperation, ABC):
    """A load or a store of `bytes` bytes, at `base + index * bytes` or at `base + offset`."""

    IS_CONTEXT_FREE: ClassVar[bool] = True
    MNEMONICS: ClassVar[dict[int, str]]

    bytes = prop_def(IntegerAttr[I64])
    offset = opt_prop_def(IntegerAttr[I64])

    @property
    def size(self) -> int:
        return self.bytes.value.data

    @property
    def distance(self) -> int:
        return 0 if self.offset is None else self.offset.value.data

    @property
    def is_indexed(self) -> bool:
        return len(self.operands) + len(self.results) == 3

    @property
    def mnemonic(self) -> str:
        return self.MNEMONICS[self.size] + "i" * (not self.is_indexed)

    def verify_(self) -> None:
        if self.size not in self.MNEMONICS:
            raise VerifyException(f"an access has 1, 2, 4 or 8 bytes, found {self.size}")
        if self.is_indexed and self.offset is not None:
            raise VerifyException("it takes an index or an offset, not both")
        if not fits_offset(self.distance, self.size):
            raise VerifyException(f"the offset must be {self.size} times a signed 12-bit number")


def fits_offset(offset: int, size: int) -> bool:
    return offset % size == 0 and offset // size in SIGNED_IMMEDIATES


_ADDRESS = "$base (`,` $index^)? (`offset` $offset^)? `bytes` $bytes"


@irdl_op_definition
class ScalarLoadOp(AccessOp):
    """
    `lbu`, `lhu`, `lwu` or `ld`: the zero-extended number at `base + index * bytes`.

    Without an index it is `lbui`, `lhui`, `lwui` or `ldi`, and reads at `base + offset`.
    """

    name = "linx.load"
    MNEMONICS: ClassVar = isa.LOADS

    base = operand_def(RegisterType)
    index = opt_operand_def(RegisterType)
    rd = result_def(RegisterType)

    assembly_format = f"{_ADDRESS} {TYPES}"


@irdl_op_definition
class ScalarStoreOp(AccessOp):
    """`sb`, `sh`, `sw` or `sd`: stores the low bytes of `value`, where `linx.load` would read."""

    name = "linx.store"
    MNEMONICS: ClassVar = isa.STORES

    value = operand_def(RegisterType)
    base = operand_def(RegisterType)
    index = opt_operand_def(RegisterType)

    assembly_format = f"$value `,` {_ADDRESS} attr-dict `:` type(operands)"
