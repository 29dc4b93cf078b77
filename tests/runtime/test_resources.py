"""A job's limits, read from made-up cgroup trees."""

import os

import pytest

from tilehist.runtime import resources
from tilehist.runtime.threads import threads_for


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Sets up a machine of 64 cores, with the given memberships and files."""

    def forget():
        resources.usable_memory.cache_clear()
        resources._cpu_quotas.cache_clear()

    def set_up(memberships, files):
        for name, content in (files | {"self": memberships}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")
        forget()

    monkeypatch.setattr(resources, "_MEMBERSHIPS", tmp_path / "self")
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    yield set_up
    forget()


JOBS = {
    "version 2, above the own group": (
        "0::/slurm/job_7/step_0",
        {
            "slurm/job_7/step_0/cpu.max": "max 100000",
            "slurm/job_7/step_0/memory.max": "max",
            "slurm/job_7/cpu.max": "250000 100000",
            "slurm/job_7/memory.max": 1000,
            "slurm/cpu.max": "800000 100000",
            "slurm/memory.max": 2000,
        },
    ),
    "version 1": (
        "4:memory:/job\n2:cpu,cpuacct:/job\n1:cpuset:/other\n0::/",
        {
            "memory/job/memory.limit_in_bytes": 1000,
            "memory/memory.limit_in_bytes": 9223372036854771712,
            "cpu/job/cpu.cfs_quota_us": 30000,
            "cpu/job/cpu.cfs_period_us": 10000,
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
        },
    ),
    "a container that sees its own group as the root": (
        "0::/docker/4f2a",
        {"cpu.max": "300000 100000", "memory.max": 1000},
    ),
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_lowest_limit_of_any_cgroup_holds(job, cgroups):
    cgroups(*job)
    assert (threads_for(1 << 40, None), resources.usable_memory()) == (3, 1000)


@pytest.mark.parametrize(
    ("setting", "expected"), [("1", 1), ("4,2", 4), ("999", 64), ("0", 64), ("", 64), ("all", 64)]
)
def test_omp_num_threads_sets_only_the_default(setting, expected, cgroups, monkeypatch):
    cgroups("0::/", {})
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert (threads_for(1 << 40, None), threads_for(1 << 40, 8)) == (expected, 8)
