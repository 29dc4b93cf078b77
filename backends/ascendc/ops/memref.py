from xdsl.dialects import memref

from tilehist.backends.ascendc.writer import Writer, statements


@statements(memref.ViewOp)
def _view(op: memref.ViewOp, writer: Writer) -> None:
    address = writer.address(op.source, op.byte_shift)
    address = address if address.isidentifier() else f"({address})"
    writer.assign(op.result, f"({writer.type_of(op.result)}){address}", "piece")
