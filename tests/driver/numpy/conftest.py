import pytest

from tilehist.api import handover
from tilehist.api.engine import repeats


@pytest.fixture(autouse=True)
def _only_kernels(monkeypatch):
    """Small inputs reach the kernels too, and no call goes the way of another test's."""
    monkeypatch.setattr(handover, "FOR_SPEED", False)
    repeats.known.clear()


@pytest.fixture(params=["as shipped", "only kernels"])
def _both_ways(request, monkeypatch, _only_kernels):
    monkeypatch.setattr(handover, "FOR_SPEED", request.param == "as shipped")
