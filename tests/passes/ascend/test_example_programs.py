"""The six example programs, against plain NumPy."""

import pytest

from support import ascend
from support.engines import needs
from support.examples import EXAMPLES, example
from support.reference import assert_same_bits


def check(run, name, cores):
    text, inputs, expected = example(name, "python")
    for found, wanted in zip(run(text, inputs, cores), expected, strict=True):
        assert_same_bits(found, wanted)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name):
    check(ascend.interpret, name, 3)


@needs("g++")
def test_examples_as_cpp(tmp_path):
    compiled = ascend.Compiled([example(name, "python")[0] for name in EXAMPLES], tmp_path)
    for name in EXAMPLES:
        for cores in (1, 3):
            check(compiled.run, name, cores)
