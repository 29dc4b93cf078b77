from xdsl.dialects import func

from tilehist.backends.ascendc.writer import Writer, element_type, statements
from tilehist.dialects.ascend.base import LocalType
from tilehist.runtime.errors import Error


@statements(func.CallOp)
def _call(op: func.CallOp, writer: Writer) -> None:
    symbol = writer.symbols.get(op.callee.string_value())
    if symbol is None or writer.in_vector_function:
        raise Error("in Ascend C, calls go only from a kernel to a vector function", op)
    arguments = (
        f"(__ubuf__ {element_type(value.type)}*){writer.operand(value)}.GetPhyAddr()"
        if isinstance(value.type, LocalType)
        else writer[value]
        for value in op.operands
    )
    writer.line(f"asc_vf_call<{symbol}>({', '.join(arguments)});")
