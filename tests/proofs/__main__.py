"""Checks every claim, on all cores, and counts what was proved, tested and failed."""

import argparse
import gc
import re
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed

from tilehist.runtime.resources import usable_cores

from proofs.claims import CLAIMS
from proofs.solving import PROVED, TESTED, Failure

FAILED = "failed"
_SECONDS_BETWEEN_REPORTS = 5


def check(name):
    """The claim's name, its outcome, what went wrong, and the CPU time that it took."""
    gc.set_threshold(100_000)  # IR is many small objects, and collecting takes a third of the time.
    start = time.process_time()
    try:
        outcome, message = CLAIMS[name].check(), ""
    except Failure as failure:
        outcome, message = FAILED, str(failure)
    except Exception:
        outcome, message = FAILED, traceback.format_exc(limit=-2)
    return name, outcome, message, time.process_time() - start


def _pattern(text):
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from None


def main():
    parser = argparse.ArgumentParser(prog="make prove", description=__doc__)
    parser.add_argument(
        "--only", metavar="REGEX", type=_pattern, default="", help="check the matching claims"
    )
    parser.add_argument("--jobs", type=int, help="processes; by default, one for each core")
    parser.add_argument("--verbose", action="store_true", help="print each claim, with its time")
    args = parser.parse_args()
    if args.jobs is not None and args.jobs < 1:
        parser.error("--jobs must be at least 1")
    names = [name for name in CLAIMS if args.only.search(name)]
    if not names:
        parser.error(f"no claim matches {args.only.pattern!r}")
    tally, start = Counter(), time.monotonic()
    reported, cpu_seconds = start, 0
    pool = ProcessPoolExecutor(args.jobs or usable_cores())
    try:
        for done in as_completed([pool.submit(check, name) for name in names]):
            name, outcome, message, seconds = done.result()
            tally[outcome] += 1
            cpu_seconds += seconds
            if args.verbose or outcome != PROVED:
                print(f"{outcome}: {name} ({seconds:.1f} s) {message}", flush=True)
            if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                print(f"{tally.total()} of {len(names)}, in {reported - start:.0f} s", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)  # Or Ctrl-C would wait for every claim.
    counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in (PROVED, TESTED, FAILED))
    print(f"{counts}, in {time.monotonic() - start:.0f} s ({cpu_seconds:.0f} s of CPU time)")
    return int(tally[FAILED] > 0)


if __name__ == "__main__":
    sys.exit(main())
