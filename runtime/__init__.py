"""What running a kernel needs. Nothing here imports xDSL, so that it loads quickly."""

import time

IMPORTED_AT = time.time()
"""A source file that is newer than this may not be the one that this process has loaded."""
