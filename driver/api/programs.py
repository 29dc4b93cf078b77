"""
The tile programs behind the array functions. `kernel_for` calls these by name.

Each returns a function whose first argument is the input, of any shape and pitch. Its other
arguments are indices, and tiles with one row for each row of the input, as its results have.
"""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute

from tilehist.compiler.function import Function
from tilehist.dialects import hist
from tilehist.dialects.common.types import INDEX
from tilehist.dialects.hist import BINS, INDEX_ELEMENT
from tilehist.runtime.elements import Element, unsigned
from tilehist.targets import find_target
from tilehist.targets.options import Options

_COLUMN = hist.TileType.of(unsigned(64), (None, 1))


def compile_program(function: FuncOp, target: str, options: Options, cache_key: str) -> Function:
    module, name = ModuleOp([function]), function.sym_name.data
    return Function(
        module, name, find_target(target), options, cache_key=cache_key, is_built_in=True
    )


def histogram(
    element: Element, byte: int, count_bits: int, filtered: bool, lengths: bool, cumulative: bool
) -> FuncOp:
    operands = {"prefix": _COLUMN if filtered else None, "lengths": _COLUMN if lengths else None}
    return _one_op(
        hist.HistogramOp,
        element,
        operands,
        [_matrix(unsigned(count_bits), BINS)],
        byte=byte,
        unfiltered=not filtered and byte < element.top_byte,
        frequencies=not cumulative,
    )


def column_histogram(element: Element, byte: int, count_bits: int, cumulative: bool) -> FuncOp:
    counts = _matrix(unsigned(count_bits), BINS)
    return _one_op(
        hist.ColumnHistogramOp, element, {}, [counts], byte=byte, frequencies=not cumulative
    )


def add_counts(element: Element) -> FuncOp:
    counts = _matrix(element, BINS)
    return _one_op(hist.AddOp, element, {"rhs": counts}, [counts])


def kth_value(element: Element, largest: bool, lengths: bool) -> FuncOp:
    operands = {"k": INDEX, "lengths": _COLUMN if lengths else None}
    return _one_op(hist.KthValueOp, element, operands, [_matrix(element, 1)], largest=largest)


def column_kth(element: Element, largest: bool) -> FuncOp:
    results = [hist.TileType.of(element, (1, None))]
    return _one_op(hist.ColumnKthOp, element, {"k": INDEX}, results, largest=largest)


def values_between(element: Element) -> FuncOp:
    return _between(element, returned=(0, 2))


def argsort_between(element: Element, descending: bool) -> FuncOp:
    return _between(element, returned=(1, 2), ascending=not descending, descending=descending)


def _between(element: Element, returned: Sequence[int], **clauses: bool) -> FuncOp:
    operands = {"low": _COLUMN, "high": _COLUMN, "k": INDEX}
    results = [_matrix(element), _matrix(INDEX_ELEMENT), _matrix(INDEX_ELEMENT, 2)]
    return _one_op(hist.BetweenOp, element, operands, results, returned, **clauses)


def transpose(element: Element) -> FuncOp:
    return _one_op(hist.TransposeOp, element, {}, [_matrix(element)])


def topk(element: Element, largest: bool, sorted: bool, lengths: bool) -> FuncOp:
    operands = {"k": INDEX, "lengths": _COLUMN if lengths else None}
    results = [_matrix(element), _matrix(INDEX_ELEMENT)]
    return _one_op(hist.TopKOp, element, operands, results, smallest=not largest, sorted=sorted)


def argsort(element: Element, descending: bool) -> FuncOp:
    return _one_op(hist.ArgsortOp, element, {}, [_matrix(INDEX_ELEMENT)], descending=descending)


def kth_values(element: Element, largest: bool, gives_indices: bool) -> FuncOp:
    operands = {"ranks": _matrix(unsigned(64)), "lengths": _COLUMN}
    results = [_matrix(element), _matrix(INDEX_ELEMENT)]
    return _one_op(
        hist.KthValuesOp, element, operands, results, [int(gives_indices)], largest=largest
    )


def count_digits(element: Element, count_bits: int) -> FuncOp:
    operands = {"prefixes": _matrix(unsigned(64)), "low": INDEX, "bins": INDEX, "lengths": _COLUMN}
    return _one_op(hist.CountDigitsOp, element, operands, [_matrix(unsigned(count_bits))])


def sift(element: Element) -> FuncOp:
    operands = {"prefixes": _matrix(unsigned(64)), "low": INDEX, "k": INDEX, "lengths": _COLUMN}
    return _one_op(hist.SiftOp, element, operands, [_matrix(element), _matrix(INDEX_ELEMENT, 1)])


def bincount(element: Element) -> FuncOp:
    return _one_op(hist.BincountOp, element, {"bins": INDEX}, [_matrix(INDEX_ELEMENT)])


def _matrix(element: Element, cols: int | None = None) -> hist.TileType:
    return hist.TileType.of(element, (None, cols))


def _one_op(
    op: type[hist.TileOp],
    element: Element,
    operands: Mapping[str, Attribute | None],
    results: Sequence[hist.TileType],
    returned: Sequence[int] | None = None,
    **clauses: int | bool,
) -> FuncOp:
    """
    A function of one op. An operand of type None is left out.

    `returned` has the positions of the results that it gives, if not all.
    """
    returned = returned or range(len(results))
    source = hist.TileType.of(element, (None, None), (None, None))
    types = {name: kind for name, kind in operands.items() if kind is not None}
    function = FuncOp("kernel", ([source, *types.values()], [results[n] for n in returned]))
    for argument, name in zip(function.args, ["x", *types], strict=True):
        argument.name_hint = name
    arguments = dict(zip([op.POSITIONAL[0], *types], function.args, strict=True))
    built = op.of(*results, **arguments, **clauses)
    function.body.block.add_ops([built, ReturnOp(*(built.results[n] for n in returned))])
    return function
