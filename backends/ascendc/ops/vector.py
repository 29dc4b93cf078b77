from xdsl.dialects import vector

from tilehist.backends.ascendc.writer import Writer, statements


@statements(vector.BitcastOp)
def _bitcast(op: vector.BitcastOp, writer: Writer) -> None:
    writer.spell(op.result, f"({writer.type_of(op.result)}&){writer[op.source]}")
