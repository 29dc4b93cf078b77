"""
`topk`, `kthvalue` and `quantile` for PyTorch tensors on the CPU, with PyTorch's own arguments.

tilehist finds the indices, in a custom op that `torch.compile` can keep in its graph. PyTorch then
gathers the values, so gradients flow as they do through `torch.gather`. The kernels use as many
threads as `torch.get_num_threads()` allows.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from math import prod
from typing import Any, ParamSpec, SupportsIndex, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from tilehist.api import selection
from tilehist.api.dispatch import as_source
from tilehist.api.engine.memory_rows import MemoryRows
from tilehist.api.engine.rows import How
from tilehist.runtime.call import Array
from tilehist.runtime.errors import Error

__all__ = ["kthvalue", "quantile", "topk"]

_LIBRARY: Any = torch.library.Library("tilehist", "DEF")
_OPS: Any = torch.ops.tilehist

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim", "a": "input", "x": "input", "x1": "input"}
_ROUNDINGS = {"lower": torch.floor, "higher": torch.ceil, "nearest": torch.round}
_INTERPOLATIONS = ("linear", *_ROUNDINGS, "midpoint")
_PLACES_IN_FLOAT64 = torch.__version__ >= "2.14"
"""Before, PyTorch placed quantiles in the input's own type, and refused rows too long for it."""
_EXACT_IN_FLOAT32 = 1 << 24
_MOST_LOCATED = 64
"""Finding a selected element's index reads its row again. For more of them, sorting is quicker."""


def _with_numpy_names(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """PyTorch's functions also know their parameters by NumPy's names."""

    @wraps(function)
    def call(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        for alias, name in _NUMPY_NAMES.items():
            if alias in keywords:
                if name in keywords:
                    raise Error(f"{alias} is another name for {name}; give only one of them")
                keywords[name] = keywords.pop(alias)
        return function(*arguments, **keywords)

    return call


@_with_numpy_names
def topk(
    input: Tensor,
    k: SupportsIndex,
    dim: SupportsIndex = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Sequence[Tensor] | None = None,
) -> torch.return_types.topk:
    """
    The k largest elements along `dim`, or the k smallest, and their indices.

    NaNs are the largest, and among equals the lower index wins.

    >>> topk(torch.tensor([1.0, 5.0, 3.0]), 2).indices
    tensor([1, 2])
    """
    rows, dim = _with_a_dimension(input, dim)
    k = _as_k(k, 0, rows.shape[dim])
    indices = _OPS.topk_indices(rows.detach(), k, dim, largest, sorted)
    values = rows.gather(dim, indices)
    if input.ndim == 0 and k:
        values, indices = values[0], indices[0]
    return torch.return_types.topk(_written((values, indices), out))


@_with_numpy_names
def kthvalue(
    input: Tensor,
    k: SupportsIndex,
    dim: SupportsIndex = -1,
    keepdim: bool = False,
    *,
    out: Sequence[Tensor] | None = None,
) -> torch.return_types.kthvalue:
    """
    The k-th smallest element along `dim`, and its index; k counts from 1.

    NaNs are the largest, and among equals the lower index comes first.

    >>> kthvalue(torch.tensor([1.0, 5.0, 3.0]), 2).values
    tensor(3.)
    """
    rows, dim = _with_a_dimension(input, dim)
    indices = _OPS.kth_indices(rows.detach(), _as_k(k, 1, rows.shape[dim]), dim)
    values = rows.gather(dim, indices)
    if not keepdim or input.ndim == 0:
        values, indices = values.squeeze(dim), indices.squeeze(dim)
    return torch.return_types.kthvalue(_written((values, indices), out))


@_with_numpy_names
def quantile(
    input: Tensor,
    q: Any,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Tensor | None = None,
) -> Tensor:
    """
    The q-th quantiles along `dim`, or of all elements. Where a row holds a NaN, they are NaN.

    `q` is a number from 0 to 1, or a vector of them, which then leads the result's shape. Unlike
    `torch.quantile`, this takes float16 and bfloat16, and rows of any length.

    >>> quantile(torch.tensor([1.0, 5.0, 3.0]), 0.75)
    tensor(4.)
    """
    rows, axis = _with_a_dimension(input, 0 if dim is None else dim)
    rows = rows.flatten() if dim is None else rows.movedim(axis, -1)
    if not rows.is_floating_point():
        raise Error(f"input must have floating-point elements, found {rows.dtype}")
    if interpolation not in _INTERPOLATIONS:
        known = ", ".join(_INTERPOLATIONS)
        raise Error(f"unknown interpolation {interpolation!r}; choose one of: {known}")
    if not rows.shape[-1]:
        raise Error("input has no elements along the dimension, and so no quantiles")
    try:
        q = torch.as_tensor(q, dtype=torch.float64, device=rows.device)
    except (RuntimeError, TypeError, ValueError) as error:
        raise Error(f"q must be a number or a vector, on the input's device: {error}") from None
    if q.ndim > 1:
        raise Error(f"q must be a number or a vector, found {q.ndim} dimensions")
    if rows.dtype != torch.float64 and torch.is_autocast_enabled("cpu"):
        rows = rows.float()  # As autocast does for PyTorch's own.

    result = _quantiles_of_rows(rows, q.reshape(q.numel()), interpolation).movedim(-1, 0)
    if keepdim and input.ndim:
        shape = [1 if dim is None or n == axis else size for n, size in enumerate(input.shape)]
        result = result.reshape(q.numel(), *shape)
    return _written((result if q.ndim else result[0],), None if out is None else (out,))[0]


def _quantiles_of_rows(rows: Tensor, q: Tensor, interpolation: str) -> Tensor:
    last = rows.shape[-1] - 1
    # PyTorch rounds q to the input's type. Where it would refuse the input, be exact.
    as_pytorch = rows.dtype == torch.float32 and (_PLACES_IN_FLOAT64 or last < _EXACT_IN_FLOAT32)
    dtype = torch.float32 if as_pytorch else torch.float64
    places = q.to(dtype).to(torch.float64 if _PLACES_IN_FLOAT64 else dtype) * last
    # A compiled graph cannot raise on a value, but the op can, and refuses the place -1.
    places = torch.where((q >= 0) & (q <= 1), places, -1)
    if interpolation in _ROUNDINGS:
        wanted = [_ROUNDINGS[interpolation](places).long()]
    else:
        wanted = [places.floor().long(), places.ceil().long()]
    with_greatest = torch.cat([*wanted, wanted[0].new_full((1,), last)])
    indices = _OPS.sorted_indices(rows.detach(), with_greatest.expand(*rows.shape[:-1], -1), -1)
    has_nan = rows.gather(-1, indices[..., -1:]).isnan()
    values = rows.gather(-1, torch.where(has_nan, indices[..., -1:], indices[..., :-1]))
    if interpolation in _ROUNDINGS:
        return values
    weights = places - wanted[0] if interpolation == "linear" else torch.full_like(places, 0.5)
    below, above = values[..., : q.numel()].to(dtype), values[..., q.numel() :].to(dtype)
    return _interpolate(below, above, weights.to(dtype)).to(rows.dtype)


def _interpolate(below: Tensor, above: Tensor, weights: Tensor) -> Tensor:
    """`lerp`, which goes by `above - below`, mended where that gap is not finite."""
    gap = above - below
    # The ends are then one infinity, or the row's NaN. Masking the weight spares q's gradient.
    are_same = gap.isnan()
    weights = torch.where(are_same, 0, weights)
    # The gap between the halves cannot overflow, and halving such large numbers is exact.
    scale = torch.where(gap.isinf(), 2, torch.ones_like(gap))
    return torch.where(are_same, below, (below / scale).lerp(above / scale, weights) * scale)


def _with_a_dimension(input: object, dim: object) -> tuple[Tensor, int]:
    """The input as at least a vector, and `dim` counted from its first dimension."""
    if not isinstance(input, Tensor):
        raise Error(f"input must be a tensor, found {type(input).__name__}")
    if input.device.type not in ("cpu", "meta"):
        raise Error(f"input must be on the CPU, found {input.device}")
    if input.layout != torch.strided:
        raise Error(f"input must be a dense tensor, found {input.layout}")
    rows, dim = input if input.ndim else input[None], _as_integer(dim, "dim")
    if not -rows.ndim <= dim < rows.ndim:
        raise Error(f"dim {dim} does not exist in a tensor of {input.ndim} dimension(s)")
    return rows, dim % rows.ndim


def _as_integer(value: Any, name: str) -> int:
    """`operator.index` would fix a symbolic number at its present value, or fail to trace."""
    number: Any = value
    if isinstance(value, Tensor | np.ndarray | np.generic) and prod(number.shape) == 1:
        number = number.item()
    if not isinstance(number, int | torch.SymInt):
        raise Error(f"{name} must be an integer, found {value!r}")
    return cast(int, number)


def _as_k(value: object, least: int, length: int) -> int:
    k = _as_integer(value, "k")
    if not torch.compiler.is_compiling():  # A graph may not know k yet, so the ops check it too.
        _check_k(k, least, length)
    return k


def _check_k(k: int, least: int, length: int) -> None:
    if not least <= k <= length:
        raise Error(f"k must be an integer from {least} to {length}, found {k}")


def _written(results: tuple[Tensor, ...], out: Any) -> Any:
    """The results, or the tensors of `out` once they hold them."""
    if out is None:
        return results
    targets = tuple(cast(Sequence[Any], out)) if isinstance(out, tuple | list) else (out,)
    expected = [(result.dtype, result.device) for result in results]
    if [(t.dtype, t.device) if isinstance(t, Tensor) else None for t in targets] != expected:
        tensors = " and ".join(f"a {dtype} tensor on {device}" for dtype, device in expected)
        raise Error(f"out must be {tensors}")
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in (*results, *targets)):
        raise Error("gradients cannot flow through out; leave it out, or use torch.no_grad()")
    for target, result in zip(targets, results, strict=True):
        (target if target.shape == result.shape else target.resize_(result.shape)).copy_(result)
    return targets


def _topk_indices(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> Array:
    _check_k(k, 0, input.shape[dim])
    threads = torch.get_num_threads()
    return selection.topk(input, k, largest=largest, sorted=sorted, axis=dim, threads=threads)[1]


def _kth_indices(input: Tensor, k: int, dim: int) -> Array:
    _check_k(k, 1, input.shape[dim])
    return _indices_at(input, dim, np.array([[k]]))


def _sorted_indices(input: Tensor, places: Tensor, dim: int) -> Array:
    """The indices that a stable sort along `dim` would put at each row's own places."""
    wanted = places.numpy()
    if (wanted < 0).any():
        raise Error("q must be from 0 to 1")
    if (count := wanted.shape[dim]) <= _MOST_LOCATED:
        rows = prod(wanted.shape[:dim] + wanted.shape[dim % wanted.ndim + 1 :])
        return _indices_at(input, dim, np.moveaxis(wanted, dim, -1).reshape(rows, count) + 1)
    order = selection.argsort(input, axis=dim, threads=torch.get_num_threads())
    return np.take_along_axis(order, wanted, dim)


def _indices_at(input: Tensor, dim: int, ranks: Array) -> Array:
    how = How(torch.get_num_threads())
    rows = MemoryRows([as_source(input, "input")], [dim % input.ndim], how)
    return rows.restore(rows.kth_indices(ranks))


def _define(
    name: str, arguments: str, kernel: Callable[..., Array], width: Callable[[Any, int], int]
) -> None:
    """An op of `input, wanted, dim` and flags, that gives `width(wanted, dim)` indices a row."""

    def run(*arguments: Any) -> Tensor:
        return torch.as_tensor(
            kernel(*arguments), device="cpu"
        ).contiguous()  # As `traced` has promised.

    def traced(input: Tensor, wanted: Any, dim: int, *_: bool) -> Tensor:
        shape = list(input.shape)
        shape[dim] = width(wanted, dim)
        return input.new_empty(shape, dtype=torch.int64)

    def batched(
        info: Any, batch_dims: Any, input: Tensor, wanted: Any, dim: int, *flags: bool
    ) -> tuple[Tensor, int]:
        input = _batch_first(input, batch_dims[0], info.batch_size)
        if isinstance(wanted, Tensor):
            wanted = _batch_first(wanted, batch_dims[1], info.batch_size)
        return getattr(_OPS, name)(input, wanted, dim if dim < 0 else dim + 1, *flags), 0

    # `torch.library.custom_op` would import PyTorch's compiler on the first call: seconds.
    _LIBRARY.define(f"{name}({arguments}) -> Tensor", tags=[torch.Tag.pt2_compliant_tag])
    _LIBRARY.impl(name, run, "CPU")
    torch.library.register_fake(f"tilehist::{name}", traced, lib=_LIBRARY)  # pyright: ignore[reportUnknownMemberType]
    torch.library.register_vmap(f"tilehist::{name}", batched, lib=_LIBRARY)  # pyright: ignore[reportUnknownMemberType]


def _batch_first(tensor: Tensor, batch_dim: int | None, size: int) -> Tensor:
    return tensor.expand(size, *tensor.shape) if batch_dim is None else tensor.movedim(batch_dim, 0)


_define(
    "topk_indices",
    "Tensor input, SymInt k, int dim, bool largest, bool sorted",
    _topk_indices,
    lambda k, dim: k,
)
_define("kth_indices", "Tensor input, SymInt k, int dim", _kth_indices, lambda k, dim: 1)
_define(
    "sorted_indices",
    "Tensor input, Tensor places, int dim",
    _sorted_indices,
    lambda places, dim: places.shape[dim],
)
