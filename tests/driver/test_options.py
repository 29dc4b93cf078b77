import inspect
import subprocess
import sys
from typing import get_type_hints

import numpy as np
import pytest

import tilehist
from tilehist.targets.options import Choices, Options, Stage, chosen, options_at

TAKERS = [tilehist.compile, tilehist.histogram, tilehist.kth_value, tilehist.topk, tilehist.argsort]


def test_type_checkers_see_every_option():
    declared = {option.name: option.type for option in options_at(Stage.LOWERING, Stage.RUNNING)}
    assert get_type_hints(Choices) == {"target": str, **declared}


@pytest.mark.parametrize("function", TAKERS)
def test_help_shows_every_option(function):
    parameters = inspect.signature(function).parameters
    assert parameters.keys() >= get_type_hints(Choices).keys()
    assert (parameters["target"].default, parameters["cores"].default) == ("host", 1)


def test_compile_keeps_its_positional_order():
    names = list(inspect.signature(tilehist.compile).parameters)
    assert names[:5] == ["text_or_path", "target", "interpret", "vector_bits", "cpu"]


@pytest.mark.parametrize("kind", [tilehist.Error, TypeError])
def test_an_unknown_keyword_is_named(kind):
    with pytest.raises(kind, match="unexpected keyword 'core'; the options are: target, "):
        tilehist.topk(np.arange(4), 2, core=3)
    with pytest.raises(kind, match="unexpected keyword 'show_encoding'"):
        tilehist.compile("examples/topk.mlir", show_encoding=True)


def test_equal_choices_give_equal_options():
    found = chosen((("cores", np.uint8(200)), ("qemu", 1), ("target", "ascend")))
    assert repr(found) == repr(("ascend", Options(qemu=True, cores=200)))


def test_options_need_no_xdsl():
    code = "import sys, tilehist.targets.options; sys.exit('xdsl' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
