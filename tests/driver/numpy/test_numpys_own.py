"""
The installed NumPy's own tests of these functions, with ours in their place.

They compile hundreds of kernels, so only the quicker ones of histograms run, unless
TILEHIST_ALL_NUMPY_TESTS is set.
"""

import builtins
import importlib.util
import os
import re
import types
import warnings

import numpy as np
import pytest

import tilehist.numpy as tnp

pytestmark = pytest.mark.usefixtures("_both_ways")

QUICK = {
    "lib.tests.test_histograms": r"TestHistogram\.(?!.*(bin_edges|overflow|bool|type))",
}
ALL = {
    "lib.tests.test_histograms": "TestHistogram",
    "lib.tests.test_twodim_base": "TestHistogram2d",
    "lib.tests.test_function_base": "Test(Digitize|Bincount|Percentile|Quantile|Median)",
    "lib.tests.test_nanfunctions": "TestNanFunctions_(Median|Percentile|Quantile)",
    "lib.tests.test_arraysetops": "TestUnique",
    **dict.fromkeys(
        [f"_core.tests.test_{name}" for name in ("multiarray", "numeric", "regression")],
        r"(\w+\.)?test_(?!.*lexsort).*sort",
    ),
}
LEFT_OUT = "test_dtype_reference_leaks"
"""It counts the references to a type, which our caches hold too."""


class NumPyWithOurs(types.ModuleType):
    def __getattr__(self, name):
        return getattr(tnp if name in tnp.__all__ else np, name)


def import_with_ours(*arguments):
    module = builtins.__import__(*arguments)
    return NumPyWithOurs("numpy") if module is np else module


def loaded_with_ours(name):
    """A copy of the module for itself. NumPy and its other importers stay as they are."""
    spec = importlib.util.find_spec(f"numpy.{name}")
    module = importlib.util.module_from_spec(spec)
    module.__builtins__ = vars(builtins) | {"__import__": import_with_ours}
    with warnings.catch_warnings(action="ignore", category=pytest.PytestUnknownMarkWarning):
        spec.loader.exec_module(module)
    return module


def is_to_run(test):
    is_skipped = any(mark.name == "skip" for mark in getattr(test, "pytestmark", []))
    return not is_skipped and test.__name__ != LEFT_OUT


def chosen_from(module, pattern):
    """The tests and classes whose names match, by name. A method's name is `Class.method`."""
    found = {}
    for name, item in vars(loaded_with_ours(module)).items():
        if name.startswith("Test") and isinstance(item, type):
            tests = {test for test in dir(item) if test.startswith("test")}
            named = (test for test in tests if re.match(pattern, f"{name}.{test}"))
            if kept := {test for test in named if is_to_run(getattr(item, test))}:
                found[name] = type(name, (item,), dict.fromkeys(tests - kept))
        elif name.startswith("test") and re.match(pattern, name):
            found[name] = item
    assert found, f"numpy.{module} has no tests like {pattern}"
    return found


for choice in (ALL if os.environ.get("TILEHIST_ALL_NUMPY_TESTS") else QUICK).items():
    globals().update(chosen_from(*choice))


def test_they_call_our_functions():
    module = loaded_with_ours("lib.tests.test_histograms")
    assert module.histogram is module.np.histogram is tnp.histogram
    assert np.histogram is not tnp.histogram
