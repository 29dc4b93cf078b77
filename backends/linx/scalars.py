"""The scalar registers, and what each scalar instruction does to them."""

from collections.abc import Sequence

from tilehist.backends.interpreter.machine import Fault
from tilehist.backends.linx import formats
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.operands import Modified
from tilehist.dialects.common.types import signed
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.isa import REGISTER_MASK

RETURN_ADDRESS = 1 << 62
_CALLERS_VALUE = 0x7ACE_0000_0000_0000
_WORD = (1 << 32) - 1


class ScalarRegisters:
    """Also holds what lasts for one block: the queues `t` and `u`, a condition and a target."""

    def __init__(self, arguments: Sequence[int] = ()) -> None:
        self._values = {
            "zero": 0,
            "ra": RETURN_ADDRESS,
            **dict.fromkeys(("sp", *isa.SAVED_REGISTERS), _CALLERS_VALUE),
            **dict(zip(isa.ARGUMENT_REGISTERS, arguments, strict=False)),
        }
        self._queues: dict[str, list[int]] = {}
        self.condition: bool | None = None
        self.target: int | None = None
        self.open_block()

    def open_block(self) -> None:
        self._queues = {"t": [], "u": []}
        self.condition = self.target = None

    def snapshot(self) -> tuple[int, ...]:
        return tuple(self._values.values())

    def read(self, register: str) -> int:
        if register in self._values:
            return self._values[register]
        queue, _, age = register.partition("#")
        if not age:
            raise Fault(f"{register} is read, but it holds no argument and was never written")
        if int(age) > len(self._queues[queue]):
            raise Fault(f"the scalar {register} is read, but this block has not written it")
        return self._queues[queue][-int(age)]

    def write(self, register: str, value: int) -> None:
        if register in self._queues:
            self._queues[register].append(value & REGISTER_MASK)
        elif register != "zero":
            self._values[register] = value & REGISTER_MASK

    def execute(self, instruction: Instruction) -> None:
        operands = instruction.operands
        source = self.read(operands.get("rs") or operands.get("rl") or "zero")
        match instruction.format:
            case formats.ADDI:
                self.write(operands["rd"], source + operands["imm"])
            case formats.SUBI:
                self.write(operands["rd"], source - operands["imm"])
            case formats.LUI:
                self.write(operands["rd"], operands["imm"] << isa.IMMEDIATE_BITS)
            case formats.ADD:
                self.write(operands["rd"], source + self._modified(operands["rr"]))
            case formats.MOVE:
                self.write(operands["rd"], source)
            case formats.SET_UNEQUAL:
                self.condition = source != self._modified(operands["rr"])
            case formats.SET_BELOW:
                self.condition = source < self._modified(operands["rr"])
            case _:
                assert instruction.format is formats.SET_TARGET
                self.target = source

    def _modified(self, operand: Modified) -> int:
        value = self.read(operand.register)
        if operand.modifier == ".sw":
            value = signed(value & _WORD, 32)
        elif operand.modifier == ".uw":
            value &= _WORD
        elif operand.modifier == ".neg":
            value = -value
        return value << operand.shift & REGISTER_MASK
