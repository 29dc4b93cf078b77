"""Checks every claim, on all cores, and counts what was proved, tested and failed."""

import argparse
import gc
import re
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, as_completed

from proofs.claims import CLAIMS
from proofs.solving import PROVED, TESTED, Failure

FAILED = "failed"
_SECONDS_BETWEEN_REPORTS = 5


def check(name):
    gc.set_threshold(100_000)  # IR is many small objects, and collecting takes a third of the time.
    start = time.process_time()
    try:
        outcome, message = CLAIMS[name].check(), ""
    except Failure as failure:
        outcome, message = FAILED, str(failure)
    except Exception:
        outcome, message = FAILED, traceback.format_exc(limit=-2)
    return name, outcome, message, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(prog="make prove", description=__doc__)
    parser.add_argument("--only", metavar="REGEX", default="", help="check the matching claims")
    parser.add_argument("--jobs", type=int, help="processes; by default, one for each core")
    parser.add_argument("--verbose", action="store_true", help="print each claim, with its time")
    args = parser.parse_args()
    names = [name for name in CLAIMS if re.search(args.only, name)]
    if not names:
        parser.error(f"no claim matches {args.only!r}")
    tally, start = Counter(), time.monotonic()
    reported = start
    with ProcessPoolExecutor(args.jobs) as pool:
        for done in as_completed([pool.submit(check, name) for name in names]):
            name, outcome, message, seconds = done.result()
            tally[outcome] += 1
            if args.verbose or outcome != PROVED:
                print(f"{outcome}: {name} ({seconds:.1f} s) {message}", flush=True)
            if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
                reported = time.monotonic()
                print(f"{tally.total()} of {len(names)}, in {reported - start:.0f} s", flush=True)
    counts = ", ".join(f"{tally[outcome]} {outcome}" for outcome in (PROVED, TESTED, FAILED))
    print(f"{counts}, in {time.monotonic() - start:.0f} s")
    return int(tally[FAILED] > 0)


if __name__ == "__main__":
    sys.exit(main())
