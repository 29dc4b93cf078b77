"""Watching the interpreter: progress while it runs, and the profile afterwards."""

import sys
import time
from collections.abc import Generator
from contextlib import contextmanager

from tilehist.backends.interpreter.machine import Monitor

_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def watching(profile: bool = False) -> Generator[Monitor]:
    start, shown = time.monotonic(), False

    def show_progress(steps: int) -> None:
        nonlocal shown
        if (seconds := time.monotonic() - start) >= _QUIET_SECONDS:
            shown = True
            line = f"interpreting: {steps:,} ops in {seconds:.0f} s"
            print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)

    def warn(message: str) -> None:
        print(_CLEAR_LINE * shown + message, file=sys.stderr)

    monitor = Monitor(progress=show_progress if sys.stderr.isatty() else None, warn=warn)
    try:
        yield monitor
    finally:
        if shown:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
    if profile:
        for name, count in (+monitor.profile).most_common():
            print(count, name, file=sys.stderr)
