"""Running IR text on a chosen engine."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from tilehist import source
from tilehist.compiler.pipeline import choose_target
from tilehist.dialects.analysis.verification import entry_points
from tilehist.program import Function
from tilehist.runtime.inputs import bind, results_of
from tilehist.targets.base import Options

from support.reference import assert_same_bits


def prepare(text, target, monitor=None, **options):
    """The text's first function on `target`; the target `tile` is the tile-level interpreter."""
    module = source.parse(text)
    chosen = None if target == "tile" else choose_target(module, target)
    return Function(module, next(iter(entry_points(module))), chosen, Options(**options), monitor)


def run(text, inputs, target, **options):
    return run_on_junk(prepare(text, target, **options), inputs)


def run_on_junk(function, inputs):
    """Like `function.run`, with results and scratch that start dirty, as a C caller's would."""
    if function.engine is None:
        return function.run(inputs)
    call = bind(function.signature, inputs)
    for port in call.signature.results:
        call.valid_region(port)[:] = 0xA5
    function.engine.run(replace(call, scratch=np.full_like(call.scratch, 0xA5)))
    return results_of(call)


def check_case(case, target, **options):
    (found,) = run(case.text, case.inputs, target, **options)
    assert_same_bits(found, case.expected)


def needs(*tools):
    """A mark that skips a test, with the reason, unless these programs are installed."""
    missing = [tool for tool in tools if shutil.which(tool) is None]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def by_name(case):
    return case.name
