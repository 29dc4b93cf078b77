import pytest

from tilehist.api.engine import repeats


@pytest.fixture(autouse=True)
def _no_earlier_calls():
    """A call like another test's would go past whatever this one has patched."""
    repeats.known.clear()
