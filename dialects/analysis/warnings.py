"""What is valid in a function of tiles, but most likely not what its author meant."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tilehist.dialects import hist
from tilehist.dialects.analysis.tile_function import TileFunction, analyze, tile_functions
from tilehist.dialects.common.locations import location_of
from tilehist.runtime.elements import Kind
from tilehist.runtime.errors import Location


def warnings_for(module: ModuleOp) -> list[str]:
    """Each warning as it is printed, with its place."""
    functions = map(analyze, tile_functions(module))
    found = [text for f in functions for text in (*_wrapping_counts(f), *_plain_counts(f))]
    return list(dict.fromkeys(found))  # A called function is analysed once per call.


def report(op: Operation, severity: str, message: str) -> str:
    return (location_of(op) or Location("<module>")).report(severity, message)


def _wrapping_counts(function: TileFunction) -> Iterator[str]:
    """Static sizes that allow a count beyond the result's type."""
    largest: dict[SSAValue, int] = {}
    for op in function.ops:
        count = None
        if isinstance(op, hist.CountingOp):
            count = op.largest_count(function.shapes)
        elif isinstance(op, hist.CopyOp):
            count = largest.get(op.src)
        elif isinstance(op, hist.AddOp) and op.lhs in largest and op.rhs in largest:
            count = largest[op.lhs] + largest[op.rhs]
        if isinstance(count, int):
            element = hist.element_of(op.results[0])
            if count > element.all_ones >> (element.kind is Kind.SIGNED):
                yield report(op, "warning", f"a count can reach {count}, which wraps in {element}")
            else:
                largest[op.results[0]] = count


def _plain_counts(function: TileFunction) -> Iterator[str]:
    """Plain frequencies, given to an op that reads them as cumulative."""
    makers: dict[SSAValue, Operation] = {}
    for op in function.ops:
        if isinstance(op, hist.CountingOp) and not op.cumulative:
            makers[op.results[0]] = op
        elif isinstance(
            op, hist.AddOp | hist.CopyOp | hist.SliceOp | hist.ConcatOp | hist.ReduceOp
        ):
            if sources := [src for src in op.operands if src in makers]:
                makers[op.dst] = makers[sources[0]]
        elif isinstance(op, hist.FindBinOp | hist.ScatterOp) and op.counts in makers:
            warning = f"{op.name} needs cumulative counts, but these are plain frequencies"
            note = report(makers[op.counts], "note", "they are counted here")
            yield f"{report(op, 'warning', warning)}\n{note}"
