"""Loops and branches. The values that they carry are variables."""

from xdsl.dialects import scf
from xdsl.dialects.builtin import i16
from xdsl.ir import Operation

from tilehist.backends.ascendc.ops.arith import as_signed
from tilehist.backends.ascendc.writer import Writer, statements
from tilehist.dialects.ascend.base import StreamType
from tilehist.dialects.common.types import as_memref, constant_of
from tilehist.runtime.errors import Error


def _check_results(op: Operation) -> None:
    for kind in op.result_types:
        if as_memref(kind) is not None or isinstance(kind, StreamType):
            raise Error(f"in Ascend C, {op.name} cannot carry {kind}", op)


@statements(scf.ForOp)
def _for(op: scf.ForOp, writer: Writer) -> None:
    _check_results(op)
    counter, *carried = op.body.block.args
    writer.copy(carried, op.iter_args)
    with writer.names.scope():
        start = f"{writer.target(counter, 'i')} = {writer[op.lb]}"
        name, step = writer[counter], writer[op.step]
        if writer.in_vector_function and counter.type == i16:
            start, test = f"uint16_t {name} = 0", f"{name} < {writer.operand(op.ub)}"
        else:
            test = f"{as_signed(counter, writer)} < {as_signed(op.ub, writer)}"
        advance = f"++{name}" if constant_of(op.step) == 1 else f"{name} += {step}"
        with writer.braces(f"for ({start}; {test}; {advance})"):
            writer.copy(carried, writer.block(op.body.block).operands)


@statements(scf.IfOp)
def _if(op: scf.IfOp, writer: Writer) -> None:
    _check_results(op)
    for result in op.results:
        writer.line(writer.declare(result))
    for heading, region in zip((f"if ({writer[op.cond]})", "else"), op.regions, strict=True):
        for block in region.blocks:
            with writer.braces(heading):
                writer.copy(op.results, writer.block(block).operands)


@statements(scf.WhileOp)
def _while(op: scf.WhileOp, writer: Writer) -> None:
    _check_results(op)
    test, body = op.before_region.block, op.after_region.block
    writer.copy(test.args, op.operands)
    for result in op.results:
        writer.line(writer.declare(result))
    with writer.braces("while (true)"):
        proceed, *passed = writer.block(test).operands
        with writer.braces(f"if (!{writer.operand(proceed)})"):
            writer.copy(op.results, passed)
            writer.line("break;")
        writer.copy(body.args, passed)
        writer.copy(test.args, writer.block(body).operands)
