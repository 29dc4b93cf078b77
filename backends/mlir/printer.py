"""xDSL's printer, mended so that IR with locations or NaNs reads back."""

import math

from xdsl.dialects.builtin import AnyFloat, FloatAttr, FloatData
from xdsl.ir import Operation
from xdsl.printer import Printer

from tilehist.dialects.common.float_constants import float_bits
from tilehist.dialects.common.types import FloatType


class MendedPrinter(Printer):
    def print_operation_type(self, op: Operation) -> None:
        # xDSL follows the type with the location, also in the middle of an op such as `scf.while`.
        if self.print_generic_format or type(op).print is Operation.print:
            super().print_operation_type(op)
        else:
            self.print_function_type(op.operand_types, op.result_types)

    def print_float(self, value: float, type: AnyFloat) -> None:
        if math.isnan(value) and isinstance(type, FloatType):
            self.print_string(f"{float_bits(FloatAttr.new([FloatData(value), type])):#x}")
        else:
            super().print_float(value, type)
