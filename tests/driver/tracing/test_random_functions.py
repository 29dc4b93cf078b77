"""
A random NumPy function and its compiled form agree in type, shape and bits.

For a long run: `PYTHONPATH=tests python tests/driver/tracing/test_random_functions.py --help`.
"""

import argparse
import traceback
import warnings

import numpy as np
import pytest

import tilehist

from support.engines import run
from support.numpy_functions import random_function
from support.reference import assert_same_bits


def check(seed, target):
    """The target `tile` interprets the traced module's text, in place of `jit`."""
    drawn = random_function(seed)
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = drawn.function(*drawn.inputs)
            if target == "tile":
                text = str(tilehist.trace(drawn.function, *drawn.inputs))
                pairs = zip(run(text, drawn.inputs, "tile"), expected, strict=True)
                found = [x.view(like.dtype).reshape(like.shape) for x, like in pairs]
            else:
                found = tilehist.jit(drawn.function, target=target)(*drawn.inputs)
                assert list(map(type, found)) == list(map(type, expected))
        for result, wanted in zip(found, expected, strict=True):
            assert_same_bits(np.asarray(result), np.asarray(wanted))
    except Exception as error:
        kinds = ", ".join(f"{x.dtype}{list(x.shape)}" for x in drawn.inputs)
        error.add_note(f"seed {seed} on {target}, with {kinds}:\n{drawn.source}")
        raise


@pytest.mark.parametrize("seed", [seed for seed in range(60) if seed % 5 or seed < 25])
def test_traced_ir_agrees(seed):
    check(seed, "tile")


@pytest.mark.parametrize("target", ["host", "scalar", "sve2"])
@pytest.mark.parametrize("seed", [101, 102])
def test_compiled_code_agrees(seed, target):
    check(seed, target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--targets", nargs="+", default=["host"], help="these take turns")
    arguments, failures = parser.parse_args(), 0
    for done, seed in enumerate(range(arguments.first, arguments.first + arguments.count), 1):
        try:
            check(seed, arguments.targets[seed % len(arguments.targets)])
        except Exception:
            traceback.print_exc(limit=-2)
            failures += 1
        if done % 100 == 0 or done == arguments.count:
            print(f"{failures} of {done} functions differ", flush=True)
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
