from xdsl.dialects import func

from tilehist.backends.ascendc.variables import changed_by
from tilehist.backends.ascendc.writer import Writer, statements
from tilehist.dialects.ascend.base import LocalType
from tilehist.dialects.ascend.functions import SCALAR_FUNCTION, is_vector_function
from tilehist.runtime.errors import Error


@statements(func.CallOp)
def _call(op: func.CallOp, writer: Writer) -> None:
    name = op.callee.string_value()
    callee = writer.functions[name]
    is_scalar = SCALAR_FUNCTION in callee.attributes
    if writer.in_vector_function or not (is_scalar or is_vector_function(callee)):
        raise Error("in Ascend C, calls go only from a kernel to a vector or scalar function", op)
    if is_vector_function(callee):
        arguments = (
            f"UbAddr({writer[value]})" if isinstance(value.type, LocalType) else writer[value]
            for value in op.operands
        )
        writer.line(f"asc_vf_call<{writer.symbols[name]}>({', '.join(arguments)});")
    else:
        changed = changed_by(op.operands, op.results)
        writer.copy(op.results, changed)
        kept = op.operands[: len(op.operands) - len(changed)]
        writer.line(f"{writer.symbols[name]}({writer.arguments([*kept, *op.results])});")
