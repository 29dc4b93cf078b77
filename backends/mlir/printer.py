"""xDSL's printer, mended so that IR with locations reads back."""

from xdsl.ir import Operation
from xdsl.printer import Printer


class MendedPrinter(Printer):
    def print_operation_type(self, op: Operation) -> None:
        # xDSL follows the type with the location, also in the middle of an op such as `scf.while`.
        if self.print_generic_format or type(op).print is Operation.print:
            super().print_operation_type(op)
        else:
            self.print_function_type(op.operand_types, op.result_types)
