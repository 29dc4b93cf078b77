"""The cores and the memory that this process may use, which can be less than the machine has."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import ceil
from pathlib import Path, PurePosixPath

from tilehist.runtime import limits

_MEMBERSHIPS = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """The least that the process's affinity, its cgroups and `OMP_NUM_THREADS` allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Job schedulers and pools of workers set this. A list has one number per level of nesting.
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    bounds = [cores or 1, int(asked) if asked.isdecimal() else 0, *_cpu_quotas()]
    return min(bound for bound in bounds if bound > 0)


@cache
def usable_memory() -> int:
    """The machine's memory in bytes, or the lowest limit of the process's cgroups."""
    if not hasattr(os, "sysconf"):
        return limits.TILE_ELEMENTS
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    found = [*_settings("", "memory.max"), *_settings("memory", "memory.limit_in_bytes")]
    return min([installed, *(limit for (limit,) in found)])


@cache
def _cpu_quotas() -> list[int]:
    found = [*_settings("", "cpu.max"), *_settings("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return [ceil(quota / period) for quota, period in found]


def _settings(controller: str, *files: str) -> Iterator[list[int]]:
    """
    The numbers in `files`, for the process's cgroup and for each one above it that has them.

    Version 1 of cgroups has a tree for each controller. The single tree of version 2 is named "".
    """
    try:
        memberships = os.fsdecode(_MEMBERSHIPS.read_bytes()).splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if controller in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            for folder in (_CGROUPS / controller / group for group in (own, *own.parents)):
                with suppress(OSError, ValueError):  # It has no such limit, or the limit is `max`.
                    yield [int(n) for name in files for n in (folder / name).read_text().split()]
