"""
`topk`, `kthvalue` and `quantile` for PyTorch tensors on the CPU, with PyTorch's own arguments.

tilehist finds the indices, in a custom op that `torch.compile` can keep in its graph. PyTorch then
gathers the values, so gradients flow as they do through `torch.gather`. The kernels use as many
threads as `torch.get_num_threads()` allows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tilehist.api import selecting
from tilehist.api.ranks import Ranking
from tilehist.api.rows import Rows
from tilehist.runtime.errors import Error

__all__ = ["kthvalue", "quantile", "topk"]

_LIBRARY: Any = torch.library.Library("tilehist", "DEF")
_OPS: Any = torch.ops.tilehist

_ROUNDINGS = {"lower": torch.floor, "higher": torch.ceil, "nearest": torch.round}
_INTERPOLATIONS = ("linear", *_ROUNDINGS, "midpoint")
_EXACT_IN_FLOAT32 = 1 << 24
_MOST_LOCATED = 64
"""Finding a selected element's index reads its row again. For more of them, sorting is quicker."""


def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> torch.return_types.topk:
    """
    The k largest elements along `dim`, or the k smallest, and their indices.

    NaNs are the largest, and among equals the lower index wins.

    >>> topk(torch.tensor([1.0, 5.0, 3.0]), 2).indices
    tensor([1, 2])
    """
    rows = _with_a_dimension(input, dim)
    _check_k(k, 0, rows.shape[dim])
    indices = _OPS.topk_indices(rows.detach(), k, dim, largest, sorted)
    values = rows.gather(dim, indices)
    if input.ndim == 0 and k:
        values, indices = values[0], indices[0]
    return torch.return_types.topk((values, indices))


def kthvalue(
    input: Tensor, k: int, dim: int = -1, keepdim: bool = False
) -> torch.return_types.kthvalue:
    """
    The k-th smallest element along `dim`, and its index; k counts from 1.

    NaNs are the largest, and among equals the lower index comes first.

    >>> kthvalue(torch.tensor([1.0, 5.0, 3.0]), 2).values
    tensor(3.)
    """
    rows = _with_a_dimension(input, dim)
    _check_k(k, 1, rows.shape[dim])
    indices = _OPS.sorted_indices(rows.detach(), rows.new_full((1,), k - 1, dtype=torch.int64), dim)
    values = rows.gather(dim, indices)
    if not keepdim or input.ndim == 0:
        values, indices = values.squeeze(dim), indices.squeeze(dim)
    return torch.return_types.kthvalue((values, indices))


def quantile(
    input: Tensor,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """
    The q-th quantiles along `dim`, or of all elements. Where a row holds a NaN, they are NaN.

    `q` is a number from 0 to 1, or a vector of them, which then leads the result's shape. Unlike
    `torch.quantile`, this takes float16 and bfloat16, and rows of any length.

    >>> quantile(torch.tensor([1.0, 5.0, 3.0]), 0.75)
    tensor(4.)
    """
    rows = _with_a_dimension(input, dim or 0)
    rows = rows.flatten() if dim is None else rows.movedim(dim, -1)
    if not rows.is_floating_point():
        raise Error(f"input must have floating-point elements, found {rows.dtype}")
    if interpolation not in _INTERPOLATIONS:
        known = ", ".join(_INTERPOLATIONS)
        raise Error(f"unknown interpolation {interpolation!r}; choose one of: {known}")
    if not rows.shape[-1]:
        raise Error("input has no elements along the dimension, and so no quantiles")
    # PyTorch places quantiles in the input's own type. Where it would refuse, be exact.
    as_pytorch = rows.dtype == torch.float32 and rows.shape[-1] <= _EXACT_IN_FLOAT32
    q = torch.as_tensor(q, dtype=torch.float32 if as_pytorch else torch.float64)
    if q.ndim > 1:
        raise Error(f"q must be a number or a vector, found {q.ndim} dimensions")

    result = _quantiles_of_rows(rows, q.reshape(-1), interpolation).movedim(-1, 0)
    if keepdim and input.ndim:
        shape = [
            1 if dim is None or n == dim % input.ndim else size
            for n, size in enumerate(input.shape)
        ]
        result = result.reshape(q.numel(), *shape)
    return result if q.ndim else result[0]


def _quantiles_of_rows(rows: Tensor, q: Tensor, interpolation: str) -> Tensor:
    last = rows.shape[-1] - 1
    # A compiled graph cannot raise on a value, but the op can, and refuses the place -1.
    places = torch.where((q >= 0) & (q <= 1), q * last, -1)
    if interpolation in _ROUNDINGS:
        wanted = [_ROUNDINGS[interpolation](places).long()]
    else:
        wanted = [places.floor().long(), places.ceil().long()]
    greatest = wanted[0].new_full((1,), last)
    indices = _OPS.sorted_indices(rows.detach(), torch.cat([*wanted, greatest]), -1)
    has_nan = rows.gather(-1, indices[..., -1:]).isnan()
    values = rows.gather(-1, torch.where(has_nan, indices[..., -1:], indices[..., :-1]))
    if interpolation in _ROUNDINGS:
        return values
    weights = places - wanted[0] if interpolation == "linear" else torch.full_like(places, 0.5)
    if interpolation == "linear":
        weights = torch.where(has_nan, 0, weights)
    below, above = values[..., : q.numel()].to(q.dtype), values[..., q.numel() :].to(q.dtype)
    return below.lerp(above, weights).to(rows.dtype)


def _with_a_dimension(input: object, dim: object) -> Tensor:
    """The input as at least a vector, once it and `dim` have been checked."""
    if not isinstance(input, Tensor):
        raise Error(f"input must be a tensor, found {type(input).__name__}")
    if input.device.type not in ("cpu", "meta"):
        raise Error(f"input must be on the CPU, found {input.device}")
    rows = input if input.ndim else input[None]
    if not isinstance(dim, int | np.integer) or not -rows.ndim <= dim < rows.ndim:
        raise Error(f"dim {dim!r} does not exist in a tensor of {input.ndim} dimension(s)")
    return rows


def _check_k(k: object, least: int, length: int) -> None:
    if not isinstance(k, int | np.integer | torch.SymInt) or not least <= k <= length:
        raise Error(f"k must be an integer from {least} to {length}, found {k!r}")


def _topk_indices(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> Tensor:
    threads = torch.get_num_threads()
    found = selecting.topk(input, k, largest=largest, sorted=sorted, axis=dim, threads=threads)
    return _as_tensor(found.indices)


def _sorted_indices(input: Tensor, places: Tensor, dim: int) -> Tensor:
    """The indices that a stable sort along `dim` would put at these places."""
    wanted, threads = np.asarray(places), torch.get_num_threads()
    if (wanted < 0).any():
        raise Error("q must be from 0 to 1")
    if len(wanted) > _MOST_LOCATED:
        return _as_tensor(selecting.argsort(input, axis=dim, threads=threads).take(wanted, dim))
    rows = Rows(input, dim)
    return _as_tensor(rows.restore(Ranking(rows, None, threads, ()).indices_at(wanted[None] + 1)))


def _as_tensor(indices: Any) -> Tensor:
    """Contiguous, as a compiled graph was promised."""
    return torch.as_tensor(indices).contiguous()


def _empty_indices(input: Tensor, count: int | Tensor, dim: int, *_: bool) -> Tensor:
    """What either op returns, as far as tracing needs to know."""
    shape = list(input.shape)
    shape[dim] = count.shape[0] if isinstance(count, Tensor) else count
    return input.new_empty(shape, dtype=torch.int64)


def _define(name: str, arguments: str, kernel: Callable[..., Tensor]) -> None:
    # `torch.library.custom_op` would import PyTorch's compiler on the first call: seconds.
    _LIBRARY.define(f"{name}({arguments}) -> Tensor", tags=[torch.Tag.pt2_compliant_tag])
    _LIBRARY.impl(name, kernel, "CPU")
    torch.library.register_fake(f"tilehist::{name}", _empty_indices, lib=_LIBRARY)  # pyright: ignore[reportUnknownMemberType]


_define("topk_indices", "Tensor input, SymInt k, int dim, bool largest, bool sorted", _topk_indices)
_define("sorted_indices", "Tensor input, Tensor places, int dim", _sorted_indices)
