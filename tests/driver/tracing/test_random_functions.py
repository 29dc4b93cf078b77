"""
A random NumPy function and its compiled form agree in type, shape and bits.

For a long run: `PYTHONPATH=tests python tests/driver/tracing/test_random_functions.py --help`.
"""

import argparse
import traceback
import warnings
from contextlib import contextmanager

import numpy as np
import pytest

import tilehist

from support.engines import run
from support.numpy_functions import random_function
from support.reference import assert_same_answer
from support.writing_functions import changing_function


@contextmanager
def showing(source, seed, inputs):
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        kinds = ", ".join(f"{x.dtype}{list(x.shape)}" for x in inputs)
        error.add_note(f"seed {seed}, with {kinds}:\n{source}")
        raise


def check_whole(seed, target):
    """The target `tile` interprets the traced module's text, in place of `jit`."""
    drawn = random_function(seed)
    with showing(drawn.source, seed, drawn.inputs):
        expected = drawn.function(*drawn.inputs)
        if target == "tile":
            text = str(tilehist.trace(drawn.function, *drawn.inputs))
            pairs = zip(run(text, drawn.inputs, "tile"), expected, strict=True)
            found = tuple(x.view(like.dtype).reshape(like.shape) for x, like in pairs)
            expected = tuple(map(np.asarray, expected))
        else:
            found = tilehist.jit(drawn.function, whole=True, target=target)(*drawn.inputs)
        assert_same_answer(found, expected)


def outcome(function, inputs):
    """The results or the class of error, the arguments afterwards, and what shares memory."""
    try:
        results = function(*inputs)
    except (ValueError, IndexError, TypeError) as error:
        return [isinstance(error, kind) for kind in (ValueError, IndexError)], inputs
    arrays = [*inputs, *results]
    return arrays, [np.may_share_memory(a, b) for a in arrays for b in arrays]


def check_beside_numpy(seed):
    drawn = changing_function(seed)
    with showing(drawn.source, seed, drawn.inputs()):
        expected = outcome(drawn.function, drawn.inputs())
        assert_same_answer(outcome(tilehist.jit(drawn.function), drawn.inputs()), expected)


@pytest.mark.parametrize("seed", [seed for seed in range(60) if seed % 5 or seed < 30])
def test_traced_ir_agrees(seed):
    check_whole(seed, "tile")


@pytest.mark.parametrize("target", ["host", "scalar", "sve2", "ascend", "linx"])
@pytest.mark.parametrize("seed", [101, 102])
def test_compiled_code_agrees(seed, target):
    check_whole(seed, target)


@pytest.mark.parametrize("seed", range(24))
def test_functions_that_write_agree(seed):
    check_beside_numpy(seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--targets", nargs="+", help="for whole programs; these take turns")
    arguments, failures = parser.parse_args(), 0
    for done, seed in enumerate(range(arguments.first, arguments.first + arguments.count), 1):
        try:
            if arguments.targets:
                check_whole(seed, arguments.targets[seed % len(arguments.targets)])
            else:
                check_beside_numpy(seed)
        except Exception:
            traceback.print_exc(limit=-2)
            failures += 1
        if done % 100 == 0 or done == arguments.count:
            print(f"{failures} of {done} functions differ", flush=True)
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
