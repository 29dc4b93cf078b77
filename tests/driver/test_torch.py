"""`tilehist.torch` gives PyTorch's values and gradients, eager and compiled."""

import doctest
import subprocess
import sys
from functools import partial
from math import inf

import pytest
import torch

import tilehist
import tilehist.torch

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

X = torch.randn(3, 40, 5, generator=torch.Generator().manual_seed(0))
WITH_NAN = torch.where(X.max() == X, torch.nan, X)
CALLS = {
    "topk": lambda lib, x: lib.topk(x, 2, 0).values,
    "kthvalue": lambda lib, x: lib.kthvalue(x, 2).values,
    "quantile": lambda lib, x: lib.quantile(x, 0.3, 0),
}
each_function = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
each_float = pytest.mark.parametrize(
    "dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str
)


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


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("scale", [1, 1e-41, 1e37])
def test_quantiles_have_pytorchs_bits(dtype, scale):
    x, q = X.to(dtype) * scale, torch.linspace(0, 1, 23, dtype=dtype)
    assert torch.equal(tilehist.torch.quantile(x, q, 1), torch.quantile(x, q, 1))


@each_float
def test_a_quantile_lies_between_neighbours_whose_gap_overflows(dtype):
    large = 2.0 ** (torch.tensor(torch.finfo(dtype).max, dtype=dtype).frexp().exponent.item() - 1)
    x = torch.tensor([-large, large], dtype=dtype)
    found, gradient = outcome(tilehist.torch.quantile, x, [0.25, 0.5, 0.75])
    assert found.tolist() == [-large / 2, 0, large / 2]
    assert gradient.tolist() == [2.5, 3.5]
    assert tilehist.torch.quantile(x, 0.1, interpolation="midpoint") == 0


@each_float
@pytest.mark.parametrize("interpolation", ["linear", "midpoint"])
def test_a_quantile_on_an_element_is_that_element(dtype, interpolation):
    quantile = partial(tilehist.torch.quantile, interpolation=interpolation)
    x = torch.tensor([-inf, 2, 7, inf, inf], dtype=dtype)
    found, gradient = outcome(quantile, x, [0, 0.25, 0.5, 0.75, 1])
    assert (found.tolist(), gradient.tolist()) == (x.tolist(), [1, 2, 3, 4, 5])
    found, gradient = outcome(lambda q: quantile(x, q) + q, torch.tensor([0, 0.9]))
    assert (found.tolist(), gradient.tolist()) == ([-inf, inf], [1, 2])


def test_numbers_in_tensors_and_numpys_names():
    same("topk", X, torch.tensor([2]), axis=torch.tensor(1))
    same("kthvalue", X, torch.tensor(2).numpy(), axis=0, keepdims=True)
    same("quantile", X, 0.3, axis=-2, keepdims=True)
    assert tilehist.torch.quantile(a=X, q=1) == X.max()
    with pytest.raises(tilehist.Error, match="axis is another name for dim"):
        tilehist.torch.topk(X, 1, dim=0, axis=1)


def test_out():
    for name in ("topk", "kthvalue"):
        out = torch.empty(0), torch.empty(0, dtype=torch.int64)
        assert getattr(tilehist.torch, name)(X, 2, out=out).indices is out[1]
        torch.testing.assert_close(out, tuple(getattr(torch, name)(X, 2)))
    table = torch.zeros(5, 3)
    tilehist.torch.quantile(X, 0.3, 1, out=table.T)
    assert torch.equal(table.T, X.quantile(0.3, 1))
    with pytest.raises(tilehist.Error, match=r"out must be a torch\.float32 tensor on cpu"):
        tilehist.torch.quantile(X, 0.3, out=table.double())
    with pytest.raises(tilehist.Error, match="gradients cannot flow through out"):
        tilehist.torch.quantile(X.clone().requires_grad_(), 0.3, out=table)


@each_function
def test_results_are_on_the_inputs_device(call):
    expected = call(torch, X)
    with torch.device("meta"):
        found = call(tilehist.torch, X)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(call(tilehist.torch, X.to("meta")), expected.to("meta"))


@each_function
def test_vmap(call, capfd):
    ours, theirs = partial(call, tilehist.torch), partial(call, torch)
    expected = torch.stack([theirs(x) for x in X.unbind(1)])
    torch.testing.assert_close(torch.vmap(ours, 1)(X), expected)
    torch.testing.assert_close(torch.vmap(ours, 1)(X[:, :0]), expected[:0])
    expected = torch.stack([theirs(x) for x in X.flatten(0, 1)]).unflatten(0, X.shape[:2])
    torch.testing.assert_close(torch.vmap(torch.vmap(ours))(X), expected)
    gradients = torch.vmap(torch.func.grad(lambda x: ours(x).sum()))(X)
    expected = torch.stack([torch.func.grad(lambda x: theirs(x).sum())(x) for x in X])
    torch.testing.assert_close(gradients, expected)
    assert not capfd.readouterr().err  # PyTorch's C++ may warn there of a missing rule.


@pytest.mark.parametrize("count", [2, 70])
def test_vmap_over_q(count):
    qs = torch.linspace(0, 1, 3 * count).reshape(3, count)
    quantile = partial(tilehist.torch.quantile, dim=0)
    expected = torch.stack([x.quantile(q, 0) for x, q in zip(X, qs, strict=True)])
    torch.testing.assert_close(torch.vmap(quantile)(X, qs), expected)
    expected = torch.stack([X.quantile(q, 0) for q in qs])
    torch.testing.assert_close(torch.vmap(quantile, (None, 0))(X, qs), expected)


@each_function
def test_autocast(call):
    with torch.autocast("cpu"):
        x = X.bfloat16()
        torch.testing.assert_close(call(tilehist.torch, x), call(torch, x))


def test_a_compiled_graph_takes_k_from_a_tensor_and_checks_it():
    def model(lib, x, k):
        return lib.topk(x, k, axis=1).values.sum(1) + lib.kthvalue(x, k, axis=1).values

    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    for k in torch.tensor([2, 7]):
        torch.testing.assert_close(compiled(tilehist.torch, X, k), model(torch, X, k))
    for k in torch.tensor([0, 41]):
        with pytest.raises(tilehist.Error, match=f"to 40, found {k}"):
            compiled(tilehist.torch, X, k)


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
        ("topk", (X, torch.tensor(2.0)), "k must be an integer, found tensor"),
        ("topk", (X, torch.tensor([1, 2])), "k must be an integer, found tensor"),
        ("topk", (X.to_sparse(), 1), "must be a dense tensor"),
        ("kthvalue", (X, 0), "from 1 to 5"),
        ("quantile", (X, -0.001), "q must be from 0 to 1"),
        ("quantile", (X, torch.nan), "q must be from 0 to 1"),
        ("quantile", (X, 1 + 1e-9), "q must be from 0 to 1"),
        ("quantile", (X, "half"), "q must be a number"),
        ("quantile", (X, torch.tensor(0.5, device="meta")), "on the input's device"),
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
