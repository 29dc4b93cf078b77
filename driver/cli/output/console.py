"""How every command starts, and how it ends: a clear message and a status, never a traceback."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable

from tilehist.runtime.errors import Error


def start_quickly() -> None:
    """Spare a process that is ours alone the work that a short command has no use for."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a thread per core.
    gc.set_threshold(200_000)  # What imports allocate is never garbage.
    atexit.register(gc.freeze)


def describe(error: Error, command: str) -> str:
    return str(error) if error.location else f"{command}: error: {error}"


def run_command(command: str, body: Callable[[], int]) -> int:
    _prepare_streams()
    try:
        status = body()
        sys.stdout.flush()
    except Error as error:
        print(describe(error, command), file=sys.stderr)
        return 1
    except MemoryError:
        print(f"{command}: error: out of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        # Python would otherwise complain again as it flushes standard output on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 128 + 13
        print(f"{command}: error: {error.strerror or error}", file=sys.stderr)
        return 1
    return status


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The shell has closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")  # A name may hold any character.
