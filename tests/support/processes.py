"""Running a check in a Python process of its own, where it may crash, hang or change limits."""

import inspect
import os
import subprocess
import sys
import textwrap

HANG_SECONDS = 600


def in_new_process(function, *arguments, **environment):
    """Call a function that imports all it needs, with an empty kernel cache. Returns its output."""
    script = f"{textwrap.dedent(inspect.getsource(function))}\n{function.__name__}(*{arguments!r})"
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", "-c", script],
        env=os.environ | {"TILEHIST_CACHE_DIR": "", "OPENBLAS_NUM_THREADS": "1"} | environment,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
