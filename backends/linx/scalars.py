"""The scalar registers, and what each scalar instruction does to them."""

from collections.abc import Callable

from tilehist.backends.interpreter.machine import Fault
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.memory import AddressSpace
from tilehist.backends.linx.operands import Modified
from tilehist.dialects.common.types import signed
from tilehist.dialects.linx import isa
from tilehist.dialects.linx.isa import REGISTER_MASK

CONDITION, TARGET = "condition", "target"
"""Where `setc` leaves whether to branch, and where to."""

Step = Callable[[], None]

_WORD = (1 << 32) - 1
"""The bits that the modifiers `.sw` and `.uw` keep."""
_MODIFIERS: dict[str, Callable[[int], int]] = {
    "": lambda value: value,
    ".sw": lambda value: signed(value & _WORD, 32),
    ".uw": lambda value: value & _WORD,
    ".neg": lambda value: -value,
    ".not": lambda value: ~value,
}
_SIZES = {
    mnemonic + suffix: size
    for size, mnemonic in (*isa.LOADS.items(), *isa.STORES.items())
    for suffix in ("", "i")
}


class Registers(dict[str, int]):
    """Unsigned 64-bit numbers, by register."""

    def __init__(self) -> None:
        super().__init__(zero=0)

    def __missing__(self, register: str) -> int:
        raise Fault(f"{register} is read, but it holds no argument and was never written")


def arithmetic(mnemonic: str) -> isa.Function:
    """What the instruction leaves in its register."""
    function = isa.ARITHMETIC[mnemonic]

    def compute(left: int, right: int) -> int:
        try:
            return function(left, right) & REGISTER_MASK
        except ZeroDivisionError:
            raise Fault("division by zero") from None

    return compute


class ScalarBlock:
    """
    Turns the instructions of one block, in order, into steps that can run many times.

    A block has no branch inside, so each `t#n` or `u#n` always means the same earlier result.
    """

    def __init__(self, registers: Registers, memory: AddressSpace) -> None:
        self._registers, self._memory = registers, memory
        self._queued = {"t": 0, "u": 0}
        self.written: set[str] = set()

    def step(self, instruction: Instruction) -> Step:
        mnemonic, operands = instruction.format.mnemonic, instruction.operands
        if mnemonic in _SIZES:
            return self._access(instruction, _SIZES[mnemonic])
        registers, left = self._registers, self._source(operands.get("rs") or operands.get("rl"))
        right = self._right(operands.get("rr", operands.get("imm", 0)))
        destination = operands.get("rd", TARGET if mnemonic == "c.setc.tgt" else CONDITION)
        rd = self._result(destination)
        if mnemonic == "lui":
            return lambda: registers.update({rd: (right() << isa.IMMEDIATE_BITS) & REGISTER_MASK})
        compute = arithmetic("add" if mnemonic[:2] == "c." else mnemonic.replace("setc", "cmp"))

        def step() -> None:
            registers[rd] = compute(registers[left], right())

        return step

    def _access(self, instruction: Instruction, size: int) -> Step:
        registers, memory, operands = self._registers, self._memory, instruction.operands
        base, value = self._source(operands["base"]), self._source(operands.get("value"))
        distance = self._right(operands["rr" if "rr" in operands else "offset"])
        rd = self._result(operands.get("rd", "zero"))

        def load() -> None:
            registers[rd] = memory.load((registers[base] + distance()) & REGISTER_MASK, size)

        def store() -> None:
            memory.store((registers[base] + distance()) & REGISTER_MASK, size, registers[value])

        return load if "rd" in operands else store

    def _right(self, operand: Modified | int) -> Callable[[], int]:
        if isinstance(operand, int):
            number = operand & REGISTER_MASK
            return lambda: number
        register, modifier, shift = operand
        registers, name, modify = self._registers, self._source(register), _MODIFIERS[modifier]
        if modifier or shift:
            return lambda: (modify(registers[name]) << shift) & REGISTER_MASK
        return lambda: registers[name]

    def _source(self, register: str | None) -> str:
        queue, _, age = (register or "zero").partition("#")
        if not age:
            return queue
        if int(age) > self._queued[queue]:
            raise Fault(f"the scalar {register} is read, but this block has not written it")
        return f"{queue}{self._queued[queue] - int(age)}"

    def _result(self, register: str) -> str:
        self.written.add(register)
        if register not in self._queued:
            return "discarded" if register == "zero" else register
        self._queued[register] += 1
        return f"{register}{self._queued[register] - 1}"
