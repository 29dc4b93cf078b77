"""A traced function's Python, as the page's source."""

import runpy

import numpy as np

import tilehist
from tilehist.explore.sources import python_source

HELPERS = """\
class Steps:
    @staticmethod
    def widened(x):
        # No op comes from this line.
        return x.astype("i2")
"""
MAIN = """\
import numpy as np

def doubled(x):
    return x * 2

def traced(x):
    clipped = np.clip(
        doubled(Steps.widened(x)) + 1,
        0,
        9,
    )
    return clipped

def make():
    unrelated = 1
    return lambda x: x + 1
"""


def listing_of(function):
    return python_source(tilehist.trace(function, np.uint8([1, 2]))).listing


def load(folder):
    (folder / "helpers.py").write_text(HELPERS)
    (folder / "main.py").write_text(MAIN)
    return runpy.run_path(str(folder / "main.py"), runpy.run_path(str(folder / "helpers.py")))


def test_a_called_function_is_shown_whole_and_another_file_is_named(tmp_path):
    listing = listing_of(load(tmp_path)["traced"])
    assert list(zip(listing.numbers, listing.lines, strict=True))[6:] == [
        (12, "    return clipped"),
        (0, "# helpers.py"),
        (3, "def widened(x):"),
        (4, "    # No op comes from this line."),
        (5, '    return x.astype("i2")'),
        (0, "# main.py"),
        (3, "def doubled(x):"),
        (4, "    return x * 2"),
    ]


def test_every_line_of_a_long_call_selects_it(tmp_path):
    listing = listing_of(load(tmp_path)["traced"])
    assert listing.origins[1:7] == [[1], [2], [1, 2], [1, 2], [1, 2], []]
    assert listing.ops[5] == "hist.map"


def test_a_lambda_is_shown_without_the_function_around_it(tmp_path):
    assert listing_of(load(tmp_path)["make"]()).lines == ["return lambda x: x + 1"]


def test_a_function_without_a_file_is_shown_by_its_places():
    names = {}
    exec("def typed(x):\n    return x + 1", names)
    assert [line for line in listing_of(names["typed"]).lines if line] == [
        "# <string>:1",
        "# <string>:2",
    ]
