"""Loops and branches. The values that they carry become variables."""

from collections.abc import Sequence

from xdsl.dialects import scf, vector
from xdsl.dialects.builtin import i16
from xdsl.ir import Operation, SSAValue

from tilehist.backends.ascendc.ops.arith import as_signed
from tilehist.backends.ascendc.writer import Writer, element_type, statements
from tilehist.dialects.ascend.base import StreamType, is_mask
from tilehist.dialects.errors import Error
from tilehist.dialects.types import as_memref, as_vector


def _is_register(value: SSAValue) -> bool:
    return as_vector(value.type) is not None and not is_mask(value.type)


def _assignment(target: str, source: str, like: SSAValue) -> str:
    if _is_register(like):
        return f"Reg::Move<{element_type(like.type)}>({target}, {source});"
    return f"{target} = {source};"


def take_over(writer: Writer, new: SSAValue, old: SSAValue) -> str:
    """A variable for `new` that starts as `old`: the same register, if nothing else needs it."""
    user = old.get_user_of_unique_use()
    own = not isinstance(old.owner, vector.BitcastOp)
    home = old.owner.parent if isinstance(old.owner, Operation) else old.owner
    if _is_register(old) and own and user is not None and user.parent is home:
        return writer.bind(new, writer[old])
    if _is_register(old):
        writer.line(writer.declare(new), _assignment(writer[new], writer[old], new))
    else:
        writer.line(f"{writer.type_of(new)} {writer.name(new)} = {writer[old]};")
    return writer[new]


def _assign_all(writer: Writer, targets: Sequence[SSAValue], sources: Sequence[SSAValue]) -> None:
    """Assign at once: a source that is itself about to change is first put aside."""
    moves = [(t, s) for t, s in zip(targets, sources, strict=True) if writer[t] != writer[s]]
    changing = {writer[target] for target, _ in moves}
    values: list[str] = []
    for target, source in moves:
        values.append(writer[source])
        if len(moves) > 1 and (
            values[-1] in changing or isinstance(source.owner, vector.BitcastOp)
        ):
            values[-1] = writer.fresh("next")
            copy = _assignment(values[-1], writer[source], source)
            writer.line(f"{writer.type_of(target)} {values[-1]};", copy)
    for (target, _), value in zip(moves, values, strict=True):
        writer.line(_assignment(writer[target], value, target))


def _check_results(op: Operation) -> None:
    for kind in op.result_types:
        if as_memref(kind) is not None or isinstance(kind, StreamType):
            raise Error(f"in Ascend C, {op.name} cannot carry {kind}", op)


@statements(scf.ForOp)
def _for(op: scf.ForOp, writer: Writer) -> None:
    _check_results(op)
    counter, *carried = op.body.block.args
    for argument, initial, result in zip(carried, op.iter_args, op.results, strict=True):
        writer.bind(result, take_over(writer, argument, initial))
    name = writer.name(counter, "i")
    if writer.in_vector_function and counter.type == i16:
        heading = f"for (uint16_t {name} = 0; {name} < {writer[op.ub]}; ++{name})"
    else:
        test = f"{as_signed(counter, writer)} < {as_signed(op.ub, writer)}"
        start = f"{writer.type_of(counter)} {name} = {writer[op.lb]}"
        heading = f"for ({start}; {test}; {name} += {writer[op.step]})"
    with writer.braces(heading):
        _assign_all(writer, carried, writer.block(op.body.block).operands)


@statements(scf.IfOp)
def _if(op: scf.IfOp, writer: Writer) -> None:
    _check_results(op)
    for result in op.results:
        writer.line(writer.declare(result))
    for heading, region in zip((f"if ({writer[op.cond]})", "else"), op.regions, strict=True):
        for block in region.blocks:
            with writer.braces(heading):
                _assign_all(writer, op.results, writer.block(block).operands)
