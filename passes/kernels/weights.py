"""What the elements of a row add to their bins, and what the bins start from."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass

from tilehist.dialects import hist
from tilehist.passes import builder as b
from tilehist.passes.buffers.operands import Operands
from tilehist.passes.builder import Buffer, Operand, Value
from tilehist.passes.kernels.maps import widen
from tilehist.passes.kernels.registers import Registers
from tilehist.runtime.elements import ELEMENTS, Element, Kind

_F64 = ELEMENTS["f64"]
_NUMPY_NAN = 0x7FF8 << 48


@dataclass(frozen=True, eq=False)
class Weights:
    """The weights of one row."""

    row: Buffer
    element: Element

    @staticmethod
    def of(op: hist.Binning, operands: Operands, row: Operand) -> "Weights | None":
        if op.weights is None:
            return None
        return Weights(operands[op.weights].row(row), operands[op.weights].element)

    def add(self, sums: Buffer, bin: Value, col: Operand) -> None:
        if self.element.kind is not Kind.FLOAT:
            sums[bin] += widen(self.row[col], self.element, sums.element)
            return
        weight = b.bitcast(self.row[col], b.F64 if self.element == _F64 else b.F32)
        sums[bin] = b.bitcast(b.bitcast(sums[bin], b.F64) + b.to_float(weight, b.F64), b.I64)


def with_one_nan(sums: Value) -> Value:
    """Chips differ in which NaN an addition gives."""
    return b.where((sums & (_F64.sign_bit - 1)) > _F64.infinity, _NUMPY_NAN, sums)


def start_sums(registers: Registers, op: hist.Binning, operands: Operands, row: Value) -> None:
    dst = operands[op.dst]
    out, start = dst.row(row), op.onto and operands[op.onto].row(row)
    for step in registers.steps(dst.valid_cols, dst.element.bits):
        step.store(out, 0 if start is None else step.load(start))


@contextmanager
def summing(
    registers: Registers, op: hist.Binning, operands: Operands, row: Value
) -> Generator[Callable[[Value, Value], None]]:
    """Gives `add(col, bin)`, which adds one element to the result's row."""
    out, weights = operands[op.dst].row(row), Weights.of(op, operands, row)

    def add(col: Value, bin: Value) -> None:
        if weights is None:
            out[bin] += 1
        else:
            weights.add(out, bin, col)

    start_sums(registers, op, operands, row)
    yield add
    if op.sums_floats:
        for step in registers.steps(operands[op.dst].valid_cols, 64):
            step.store(out, with_one_nan(step.load(out)))
