"""docs/reference.md says what the definitions say."""

import runpy
from pathlib import Path

from tilehist.universe import UNIVERSE

GENERATOR = runpy.run_path(str(Path(__file__).parent.parent / "docs/generate_reference.py"))
PAGE = GENERATOR["PAGE"].read_text("utf-8")


def test_the_page_is_up_to_date():
    is_current = GENERATOR["reference"]() == PAGE
    assert is_current, "run `python docs/generate_reference.py`"


def test_every_op_and_pass_has_an_entry():
    ops = [op.name for dialect in UNIVERSE.all_dialects.values() for op in dialect().operations]
    assert [name for name in (*ops, *UNIVERSE.all_passes) if f"### `{name}`\n" not in PAGE] == []
