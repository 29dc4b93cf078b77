"""Calling, caching and sharing a jitted function, and what `trace` gives."""

import functools
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from typing import NamedTuple

import numpy as np
import pytest

import tilehist
from tilehist import cli
from tilehist.api.engine import compiler
from tilehist.dialects.common.locations import location_of
from tilehist.explore import notebook
from tilehist.explore.webpage import Page
from tilehist.tracing import whole

from support.reference import assert_same_bits

X = np.arange(12, dtype=np.int16).reshape(3, 4)


@tilehist.jit(target="scalar")
def scaled(x, factor=2):
    """Multiplies."""
    product = x * factor
    return product


def negated(x):
    return -x


def test_a_new_shape_or_number_compiles_nothing():
    def function(x, number):
        return np.where(x > 3, x, number) ^ 21

    jitted = tilehist.jit(function, target="scalar")
    assert jitted.explain(X, 1).compile_seconds
    for x, number in [(X[:2], 1), (X.T, -7), (X + 1, 300)]:
        call = jitted.explain(x, number)
        assert_same_bits(call.result, function(x, number))
        assert not call.compile_seconds


def test_keywords_and_nested_arguments_and_results():
    class State(NamedTuple):
        low: object
        high: object

    def function(state, *, a, b):
        return {"state": State(state.high, state.low - a), "rest": [b[0] - a, len(a), None]}

    jitted = tilehist.jit(function, target="scalar")
    for keywords in ({"a": X * 3, "b": [X * 7]}, {"b": [X * 7], "a": X * 3}):
        found = jitted(State(X, X + 1), **keywords)
        assert type(found["state"]) is State
        np.testing.assert_equal(found, function(State(X, X + 1), **keywords))


def test_a_method_with_names_that_ir_cannot_spell():
    class Offset(NamedTuple):
        amount: object

        @tilehist.jit(target="scalar")
        def _añade(self, _1):
            _ = _1 + self.amount
            return -_

    assert_same_bits(Offset(X)._añade(X), -2 * X)


@pytest.mark.parametrize("interpret", [False, True])
def test_any_layout_of_memory(interpret):
    jitted = tilehist.jit(negated, target="scalar", interpret=interpret)
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.int16, offset=1).reshape(3, 4)
    for x in (X[::-1, ::-1], np.asfortranarray(X), X.astype(">i2"), unaligned):
        assert_same_bits(jitted(x), -x)
    assert_same_bits(jitted(np.broadcast_to(X[0], (3, 4))), -X[[0, 0, 0]])


def test_a_call_reads_a_constant_anew_and_a_trace_holds_it():
    table = np.arange(5000)[None] ** 2
    jitted = tilehist.jit(lambda x: np.take_along_axis(table, x, axis=1), target="scalar")
    assert_same_bits(jitted(X), X.astype(np.int64) ** 2)
    assert "hist.constant" in str(tilehist.trace(jitted, X))
    table[:] = 7
    assert_same_bits(jitted(X), np.full(X.shape, 7))


def test_a_jitted_function_becomes_part_of_its_caller():
    def function(x):
        plus_x = tilehist.jit(lambda y: y + x)
        return plus_x(scaled(X)) + scaled(x, factor=3)

    assert_same_bits(tilehist.jit(function, target="scalar")(X), X * 6)


def test_another_decorator_around_it_is_traced_too():
    @functools.wraps(scaled)
    def plus_one(x):
        return scaled(x) + 1

    assert_same_bits(tilehist.jit(plus_one, target="scalar")(X), X * 2 + 1)


def test_threads_share_a_function():
    jitted, start = tilehist.jit(negated, target="scalar"), Barrier(6)

    def call(offset):
        start.wait(600)
        return jitted(X + offset)

    with ThreadPoolExecutor(6) as pool:
        for offset, found in enumerate(pool.map(call, range(6))):
            assert_same_bits(found, -X - offset)


def test_the_disk_cache_serves_it(monkeypatch):
    tilehist.jit(negated, target="scalar")(X)
    monkeypatch.setattr(whole, "_codes", {})
    monkeypatch.delattr(compiler, "compile_plan")
    assert_same_bits(tilehist.jit(negated, target="scalar")(X), -X)


def test_pickling():
    assert pickle.loads(pickle.dumps(scaled)) is scaled
    jitted = tilehist.jit(negated, target="scalar")
    jitted(X)
    copy = pickle.loads(pickle.dumps(jitted))
    assert_same_bits(copy(X), -X)
    assert "scalar" in repr(copy.program(X))


def test_it_looks_like_its_function_and_gives_its_program():
    assert (scaled.__doc__, str(inspect.signature(scaled))) == ("Multiplies.", "(x, factor=2)")
    assert_same_bits(scaled.undecorated(X), X * 2)
    compiled = scaled.program(X, factor=5)
    assert_same_bits(compiled(X), X * 5)
    assert "@scaled" in compiled.emit("ir")


def test_the_module_is_ir_that_the_commands_take(tmp_path, capsys):
    text = str(tilehist.trace(scaled, factor=X[0], x=X))
    assert "@scaled(%x: !hist.tile<3x4xsi16>, %factor: !hist.tile<1x4xsi16>)" in text
    (path := tmp_path / "scaled.mlir").write_text(text)
    assert cli.main(["check", str(path), "--target", "scalar"]) == 0, capsys.readouterr()


def test_ops_carry_their_python_line_and_values_their_names():
    def function(x):
        doubled = scaled(x)
        return doubled.sum(axis=0)

    module = tilehist.trace(function, X)
    places = {op.name: location_of(op) for op in module.walk()}
    assert {place.file for place in places.values()} == {__file__}
    assert places["func.func"].text.strip() == "def function(x):"
    assert places["hist.map"].text.strip() == "product = x * factor"
    assert places["hist.reduce"].text.strip() == "return doubled.sum(axis=0)"
    assert "%doubled = hist.map %x" in str(module)


def test_a_notebook_shows_the_last_call(monkeypatch):
    monkeypatch.setattr(notebook, "explore_trace", lambda module, *_: Page(str(module)))
    jitted = tilehist.jit(negated, target="scalar")
    for x in (X, X[:2, :3], X):
        jitted(x)
    assert "3x4xsi16" in jitted._repr_html_()


def test_a_method_is_explored_with_its_object():
    class Scaler:
        factor = 77

        @tilehist.jit(target="scalar")
        def scale(self, x):
            return x * self.factor

    assert Scaler().scale.explore(X).html.startswith("<!doctype html>")
    assert_same_bits(Scaler().scale.program(X)(X), X * 77)
