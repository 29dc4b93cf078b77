"""A whole program checks values as NumPy does, on every target and for C callers."""

import subprocess

import numpy as np
import pytest

import tilehist
from tilehist import Spec

from support.reference import assert_same_bits

TARGETS = ["host", "scalar", "sve2", "ascend", "linx"]
X = np.array([[2, 0, 3, 1], [1, 1, 0, 3]], np.int16)


def look_up(x, extra):
    return np.take_along_axis(x, x + extra, axis=1)


def count(x, extra):
    return np.bincount((x + extra).ravel(), minlength=4)


def best_of_lengths(x, extra):
    return tilehist.topk(x, 2, lengths=x[:, 0] + extra + 2).values


def kth_of_lengths(x, extra):
    return tilehist.kth_value(x, 3, lengths=x[:, 0] + extra + 2)


def under_a_prefix(x, extra):
    return tilehist.histogram(x.view(np.uint16), 0, prefix=x[:, 0] + extra)


@pytest.mark.parametrize(
    ("function", "extra", "kind", "target"),
    [
        *((look_up, 1, IndexError, target) for target in TARGETS),
        *((count, -1, ValueError, target) for target in TARGETS),
        (look_up, -5, IndexError, "scalar"),
        (count, 1, ValueError, "scalar"),
        (best_of_lengths, 1, ValueError, "scalar"),
        (best_of_lengths, -4, ValueError, "scalar"),
        (kth_of_lengths, -1, ValueError, "scalar"),
        (under_a_prefix, -2, ValueError, "scalar"),
        (under_a_prefix, 254, ValueError, "scalar"),
    ],
)
def test_a_bad_value_raises_numpys_class_with_its_line(function, extra, kind, target):
    jitted = tilehist.jit(function, whole=True, target=target)
    assert_same_bits(jitted(X, np.int16(0)), function(X, np.int16(0)))
    with pytest.raises(kind) as caught:
        jitted(X, np.int16(extra))
    assert isinstance(caught.value, tilehist.Error)
    assert str(caught.value).startswith(f"{__file__}:{function.__code__.co_firstlineno + 1}:")


def test_a_program_and_its_stored_ir_raise_too():
    text = str(tilehist.trace(look_up, X, 1))
    for options in ({}, {"interpret": True}):
        with pytest.raises(IndexError, match="out of bounds"):
            tilehist.compile(text, target="scalar", **options)(X)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.take_along_axis(np.arange(256)[None], x.astype(np.uint8), 1),
        lambda x: x.ravel()[x & 7],
        lambda x: np.bincount(x.ravel() % 5, minlength=5),
        lambda x: np.take_along_axis(x, np.argsort(x), axis=1),
    ],
)
def test_a_needless_check_is_left_out(function):
    assert "hist.check" not in str(tilehist.trace(function, X))
    assert "hist.check" in str(tilehist.trace(look_up, X, 0))


def test_a_c_caller_gets_a_status(tmp_path):
    def pick(table, places):
        return np.take(table, places)

    specs = Spec(("entries",), np.int32), Spec(("count",), np.int32)
    program = tilehist.jit(pick, target="scalar").program(*specs)
    (tmp_path / "pick.h").write_text(program.emit("header"))
    (tmp_path / "pick.o").write_bytes(program.emit("obj"))
    (tmp_path / "main.c").write_text(MAIN)
    subprocess.run(["gcc", "-Wall", "-Werror", "main.c", "pick.o"], cwd=tmp_path, check=True)
    assert subprocess.check_output("./a.out", cwd=tmp_path, text=True) == "0: 30 10\n1\n"


MAIN = r"""
#include <stdio.h>
#include <stdlib.h>
#include "pick.h"

int main(void) {
  int32_t table[] = {10, 20, 30}, places[] = {-1, 0}, picked[2], status = -1;
  void *scratch = malloc(pick_checked_scratch_bytes(3, 2));
  pick_checked(table, 3, places, 2, picked, &status, scratch);
  printf("%d: %d %d\n", status, picked[0], picked[1]);
  places[1] = 3;
  pick(table, 3, places, 2, picked, scratch);
  pick_checked(table, 3, places, 2, picked, &status, scratch);
  printf("%d\n", status);
}
"""
