"""The shared cases on the tile interpreter and on scalar loops."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.cases import CASES, random_case
from support.engines import by_name, check_case
from support.selection import SELECTIONS

engines = pytest.mark.parametrize(
    ("target", "interpret"), [("tile", True), ("scalar", True), ("scalar", False)]
)


@engines
@pytest.mark.parametrize("case", CASES, ids=by_name)
def test_case(case, target, interpret):
    check_case(case, target, interpret=interpret)


@engines
@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_random_case(seed, target, interpret):
    check_case(random_case(seed), target, interpret=interpret)


@engines
@pytest.mark.parametrize("selection", SELECTIONS, ids=by_name)
def test_selection(selection, target, interpret):
    selection.check("kth_value", target, interpret=interpret)
    selection.check("topk", target, sorted=True, interpret=interpret)
    selection.check("argsort", target, interpret=interpret)
