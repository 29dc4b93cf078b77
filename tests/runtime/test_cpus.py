"""Machines whose reports of their own features are incomplete or contradictory."""

import platform

import pytest

from tilehist.runtime import cpus, llvm
from tilehist.runtime.cpus import CPUS


@pytest.fixture
def machine(monkeypatch):
    def pretend(triple, features):
        monkeypatch.setattr(llvm, "process_triple", lambda: triple)
        monkeypatch.setattr(llvm, "host_features", lambda: frozenset(features))
        cpus.this_cpu.cache_clear()
        return cpus.this_cpu()

    yield pretend
    cpus.this_cpu.cache_clear()


def test_sve2_without_sve_is_not_used(machine):
    assert machine("aarch64-unknown-linux-gnu", ["neon", "sve2"]).features == {"neon"}
    assert not CPUS["armv9-a"].runs_here


@pytest.mark.parametrize(
    ("hidden", "level"), [("avx512f", "x86-64-v3"), ("avx", "x86-64-v2"), ("ssse3", "x86-64")]
)
def test_a_hidden_feature_takes_along_those_built_on_it(hidden, level, machine):
    found = machine("x86_64-unknown-linux-gnu", CPUS["znver4"].features - {hidden}).features
    independent = {"sse3", "popcnt", "bmi", "bmi2", "lzcnt", "movbe", "gfni"}
    assert found == CPUS[level].features | independent


def test_a_machine_that_reports_nothing_runs_its_baseline(machine):
    machine("arm64-apple-darwin24.0.0", [])
    assert [CPUS[name].runs_here for name in ("apple-m2", "armv8-a", "grace")] == [1, 1, 0]
    machine("x86_64-pc-windows-msvc", [])
    assert [CPUS[name].runs_here for name in ("x86-64", "x86-64-v2")] == [1, 0]


def test_an_emulated_process_gets_code_for_itself_and_not_for_the_machine(machine, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "ARM64")
    cpu = machine("x86_64-pc-windows-msvc", ["sse3"])
    assert (cpu.triple, cpu.features) == ("x86_64-pc-windows-msvc", {"sse3"})
    assert not CPUS["armv8-a"].runs_here


def test_every_named_cpu_is_consistent():
    for cpu in CPUS.values():
        assert cpus.usable_features(cpu.architecture, cpu.features) == cpu.features
