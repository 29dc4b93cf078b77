from xdsl.dialects import memref

from tilehist.backends.ascendc.writer import Writer, statements


@statements(memref.ViewOp)
def _view(op: memref.ViewOp, writer: Writer) -> None:
    address = f"({writer.addresses[op.source]} + {writer.operand(op.byte_shift)})"
    writer.global_tensor(op.result, address)
