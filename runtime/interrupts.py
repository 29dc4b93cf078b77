"""Letting Ctrl-C end a call whose native work cannot be cut into short shares."""

import threading
from collections.abc import Callable, Iterable
from functools import partial

from tilehist.runtime.threads import run_all, start_thread

_POLL_SECONDS = 0.1
"""A signal may go to another thread, and on Windows none ends a wait for a lock."""


def run_interruptibly(shares: Iterable[Callable[[], None]], threads: int) -> None:
    """
    Like `run_all`, but on other threads, while the caller only waits.

    Ctrl-C ends the wait at once, and no further share is begun. Those that have begun run to
    their end unseen, so they must write only to memory of their own.
    """
    if threading.current_thread() is not threading.main_thread():
        run_all(shares, threads)  # Only the main thread gets signals.
        return
    abandoned, finished = threading.Event(), threading.Event()
    errors: list[BaseException] = []

    def unless_abandoned(share: Callable[[], None]) -> None:
        if not abandoned.is_set():
            share()

    def work() -> None:
        try:
            run_all([partial(unless_abandoned, share) for share in shares], threads)
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    if start_thread(work) is None:
        run_all(shares, threads)
        return
    try:
        while not finished.wait(_POLL_SECONDS):
            pass
    finally:
        abandoned.set()
    if errors:
        raise errors.pop()
