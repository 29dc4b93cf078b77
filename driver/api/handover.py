"""
Handing work to NumPy. The caller does the handing, if a function here says so.

That happens only on `host`, where all that is asked for is speed. On any other target, and in a
whole program, what we have no kernel for is refused.
"""

from typing import Any

from tilehist.api.engine.journal import journal
from tilehist.api.engine.rows import How
from tilehist.graph.recorder import ACTIVE, Refusal
from tilehist.runtime.threads import threads_for
from tilehist.targets.options import runs_beside_numpy

FOR_SPEED = True
"""Tests turn this off, so that their small inputs reach the kernels."""

_SMALL = "it is done with so few elements before we reach a kernel"


def check_options(how: How) -> None:
    """For a call that may end before it reaches either NumPy or a kernel."""
    is_beside_numpy(how)


def is_beside_numpy(how: How) -> bool:
    if how.threads is not None:
        threads_for(0, how.threads)  # A bad number is refused, whoever does the work.
    recorder = ACTIVE.get()
    return (recorder is None or not recorder.is_whole) and runs_beside_numpy(how.choices)


def must_hand_over(what: str | None, how: How) -> bool:
    """`what` names something in the call that we have no kernel for, if there is any."""
    if what is None:
        return False
    if is_beside_numpy(how):
        journal().left_to_numpy.append(f"we have no kernel for {what}")
        return True
    refusal = Refusal(what)
    if refusal.location is None:
        refusal.message = f"we have no kernel for {what}, and only native `host` lets NumPy help"
    raise refusal


def may_hand_over(why: str, how: How) -> bool:
    """For what NumPy does faster."""
    if FOR_SPEED and is_beside_numpy(how):
        journal().left_to_numpy.append(why)
        return True
    return False


def is_small(size: Any, few: int, how: How, *, is_repeatable: bool = False) -> bool:
    """Whether NumPy gets a call for its size. One that `is_repeatable` is ours when it recurs."""
    if type(size) is not int or size >= few or (is_repeatable and journal().recurs):
        return False
    return may_hand_over(_SMALL, how)
