import pytest

from tilehist.api import repeats


@pytest.fixture(autouse=True)
def _no_earlier_calls():
    """A call like another test's would go past whatever this one has patched."""
    repeats._repeat.cache_clear()
