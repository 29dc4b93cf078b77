"""
A function's stack frame, and the instructions that reach it. From `sp` upwards:

    the buffers of `linx.frame` | slot0, slot1, ... | saved registers || arg8, arg9, ...

A function that needs none of the first three leaves `sp` alone.
"""

from xdsl.dialects.func import FuncOp

from tilehist.backends.linx.formats import SCALARS, Instruction
from tilehist.backends.linx.operands import Modified
from tilehist.dialects import linx
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.scalar import fits_offset
from tilehist.dialects.linx.types import is_on_stack

_WORD = 8
"""A register's bytes."""
_ALIGNMENT = 16
"""Of `sp`."""
_PAGE = 1 << isa.IMMEDIATE_BITS
_SOURCES = ("rs", "rl", "rr", "base", "value")


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


class Frame:
    def __init__(self, function: FuncOp) -> None:
        kinds = (kind for op in function.walk() for kind in op.result_types)
        places = {kind.register.data for kind in kinds if isinstance(kind, linx.RegisterType)}
        buffers = sum(
            op.bytes.value.data for op in function.body.ops if isinstance(op, linx.FrameOp)
        )
        slots = sorted(place for place in places if place.startswith("slot"))
        self._saved = [register for register in isa.SAVED_REGISTERS if register in places]
        words, first = [*slots, *self._saved], _round_up(buffers, _WORD)
        size = _round_up(first + _WORD * len(words), _ALIGNMENT)
        self._size = size if size < _PAGE else _round_up(size, _PAGE)
        self._offsets = {place: first + _WORD * n for n, place in enumerate(words)}
        for place in places:
            if place.startswith("arg"):
                position = int(place.removeprefix("arg")) - len(isa.ARGUMENT_REGISTERS)
                self._offsets[place] = self._size + _WORD * position

    def enter(self) -> list[Instruction]:
        saves = (step for name in self._saved for step in self._access("sdi", name, value=name))
        return [*self._move_sp("sub"), *saves]

    def leave(self) -> list[Instruction]:
        restores = (step for name in self._saved for step in self._access("ldi", name, rd=name))
        return [*restores, *self._move_sp("add")]

    def through_stack(self, instruction: Instruction) -> list[Instruction]:
        """The instruction, with loads for its operands on the stack, and a store for its result."""
        operands = dict(instruction.operands)
        rd = operands.get("rd", "")
        sources = {name: operands[name] for name in _SOURCES if name in operands}
        if "rr" in sources:
            sources["rr"] = sources["rr"].register
        stacked = [name for name, place in sources.items() if is_on_stack(place)]
        if instruction.format.mnemonic == "c.movr" and bool(stacked) != is_on_stack(rd):
            if stacked:
                return self._access("ldi", sources["rs"], rd=rd)
            return self._access("sdi", rd, value=sources["rs"])
        loads = [step for name in stacked for step in self._access("ldi", sources[name], rd="t")]
        for age, name in enumerate(reversed(stacked), 1):
            queued = f"t#{age}"
            operands[name] = operands[name]._replace(register=queued) if name == "rr" else queued
        if not is_on_stack(rd):
            return [*loads, instruction.but(**operands)]
        operands["rd"] = "t"
        return [*loads, instruction.but(**operands), *self._access("sdi", rd, value="t#1")]

    def _access(self, mnemonic: str, place: str, **data: str) -> list[Instruction]:
        offset = self._offsets[place]
        if fits_offset(offset, _WORD):
            return [SCALARS[mnemonic](base="sp", offset=offset, **data)]
        return [
            SCALARS["lui"](imm=offset // _PAGE, rd="u"),
            SCALARS["add"](rl="sp", rr=Modified("u#1"), rd="u"),
            SCALARS[mnemonic](base="u#1", offset=offset % _PAGE, **data),
        ]

    def _move_sp(self, mnemonic: str) -> list[Instruction]:
        if self._size < _PAGE:
            return [SCALARS[f"{mnemonic}i"](rs="sp", imm=self._size, rd="sp")] * bool(self._size)
        return [
            SCALARS["lui"](imm=self._size // _PAGE, rd="u"),
            SCALARS[mnemonic](rl="sp", rr=Modified("u#1"), rd="sp"),
        ]
