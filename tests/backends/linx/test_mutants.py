"""Damaged assembly and bytes give a result or one of our errors, at every stage."""

import pytest

from support.linx import survive_mutants


@pytest.mark.parametrize("kind", ["text", "bytes"])
def test_mutants(kind):
    outcomes = survive_mutants(kind, range(600))
    first_stage = "assembly" if kind == "text" else "disassembly"
    for stage in (first_stage, "execution"):
        assert min(outcomes[f"{stage} done"], outcomes[f"{stage} refused"]) > 10
