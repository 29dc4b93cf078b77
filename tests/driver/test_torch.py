"""`tilehist.torch` gives PyTorch's values and gradients, eager and compiled."""

import doctest
import subprocess
import sys

import pytest
import torch

import tilehist
import tilehist.torch

X = torch.randn(3, 40, 5, generator=torch.Generator().manual_seed(0))
WITH_NAN = torch.where(X.max() == X, torch.nan, X)


def outcome(function, x, *arguments, **keywords):
    """The results, and the gradient of a weighted sum of the values."""
    x = x.clone().requires_grad_()
    results = function(x, *arguments, **keywords)
    values = results if isinstance(results, torch.Tensor) else results[0]
    values.backward(torch.arange(1, values.numel() + 1).reshape(values.shape).to(values.dtype))
    return results, x.grad


def same(name, *arguments, **keywords):
    found, expected = (
        outcome(getattr(lib, name), *arguments, **keywords) for lib in (tilehist.torch, torch)
    )
    assert type(found[0]) is type(expected[0])
    torch.testing.assert_close(found, expected, equal_nan=True)


@pytest.mark.parametrize("dim", [0, -2])
def test_topk_and_kthvalue(dim):
    same("topk", X, 2, dim)
    same("kthvalue", X, 2, dim, keepdim=bool(dim))


def test_bfloat16_and_a_single_number():
    same("topk", torch.randperm(200).bfloat16()[::2], 7)
    same("topk", X[0, 0, 0], 1)
    same("kthvalue", X[0, 0, 0], 1)
    same("quantile", X[0, 0, 0], torch.tensor([0.3]), keepdim=True)


@pytest.mark.parametrize("interpolation", ["linear", "lower", "higher", "nearest", "midpoint"])
@pytest.mark.parametrize("x", [X, WITH_NAN], ids=["numbers", "a NaN"])
def test_quantile(x, interpolation):
    for q, dim, keepdim in [
        (0.3, None, True),
        (torch.tensor([1, 0.5, 0]), 1, False),
        (0.5, 0, True),
    ]:
        same("quantile", x, q, dim, keepdim, interpolation=interpolation)


def test_among_equals_the_gradient_goes_where_a_stable_sort_would_send_it():
    tied = X.round()
    expected = outcome(lambda x: x.sort(dim=1, stable=True).values[:, 13], tied)
    found = outcome(tilehist.torch.quantile, tied, 0.34, 1, interpolation="lower")
    torch.testing.assert_close(found, expected)


def test_many_quantiles_and_their_own_gradient():
    def gradient_of_q(lib):
        return outcome(lambda q: lib.quantile(X, q, 1), torch.linspace(0, 1, 70))

    torch.testing.assert_close(gradient_of_q(tilehist.torch), gradient_of_q(torch))


def test_compiled_in_one_graph_for_any_shape():
    def model(lib, x):
        best = lib.topk(x * 2, 3, 1).values.sum(1)
        return best + lib.kthvalue(x, 4, 1).values * lib.quantile(x, 0.4, 1)

    # The default backend takes half a minute to build its C++, and sees the same graph.
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    for x in (X, X[:, :17]):
        found = outcome(lambda x: compiled(tilehist.torch, x), x)
        torch.testing.assert_close(found, outcome(lambda x: model(torch, x), x))


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("topk", (X, 6), "k must be an integer from 0 to 5, found 6"),
        ("topk", (X, 1, 3), "dim 3 does not exist"),
        ("topk", (X.numpy(), 1), "must be a tensor, found ndarray"),
        ("topk", (X.to(torch.complex64), 1), "complex64"),
        ("kthvalue", (X, 0), "from 1 to 5"),
        ("quantile", (X, -0.001), "q must be from 0 to 1"),
        ("quantile", (X, torch.nan), "q must be from 0 to 1"),
        ("quantile", (X.long(), 0.5), "floating-point"),
        ("quantile", (X[:0], 0.5), "no elements"),
    ],
)
def test_mistakes(name, arguments, complaint):
    with pytest.raises(tilehist.Error, match=complaint):
        getattr(tilehist.torch, name)(*arguments)


def test_the_docstrings_examples():
    assert tuple(doctest.testmod(tilehist.torch)) == (0, 3)


def test_neither_torch_nor_dask_is_imported_unasked():
    script = "import sys; from tilehist import *; print({'torch', 'dask'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set()\n"
