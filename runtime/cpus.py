"""The CPUs that code can be compiled for, and what this machine can run."""

from dataclasses import dataclass
from functools import cache

from tilehist.runtime import llvm
from tilehist.runtime.errors import Error

_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}


@dataclass(frozen=True)
class Cpu:
    """
    An architecture, the features that code may use, and the core to schedule for.

    LLVM is given the features, never the core's name as a source of more. So a machine that has
    these features can run the code.
    """

    name: str
    architecture: str
    features: frozenset[str]
    tune: str = "generic"
    always_linux: bool = False
    """Whether code is for Linux even where this machine has the architecture and another system."""

    @property
    def triple(self) -> str:
        if self.architecture == this_architecture() and not self.always_linux:
            return llvm.process_triple()
        return f"{self.architecture}-unknown-linux-gnu"

    @property
    def baseline(self) -> str:
        return "x86-64" if self.architecture == "x86_64" else "generic"

    @property
    def feature_string(self) -> str:
        return ",".join(f"+{feature}" for feature in sorted(self.features))

    @property
    def runs_here(self) -> bool:
        here = this_cpu()
        return self.architecture == here.architecture and self.features <= here.features


_V2 = frozenset(["sse3", "ssse3", "sse4.1", "sse4.2", "popcnt"])
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"}
_V4 = _V3 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
_ICE_LAKE = _V4 | {"avx512vbmi", "avx512vbmi2", "avx512bitalg", "avx512vpopcntdq", "gfni"}
_NEON = frozenset(["neon"])
_SVE2 = _NEON | {"sve", "sve2"}

_BUILT_ON = {
    "ssse3": {"sse3"},
    "sse4.1": {"ssse3"},
    "sse4.2": {"sse4.1"},
    "avx": {"sse4.2"},
    **{feature: {"avx"} for feature in ("avx2", "f16c", "fma")},
    "avx512f": {"avx2", "f16c", "fma"},
    **{f"avx512{part}": {"avx512f"} for part in ("bw", "cd", "dq", "vl", "vpopcntdq")},
    **{f"avx512{part}": {"avx512bw"} for part in ("vbmi", "vbmi2", "bitalg")},
    "sve2": {"sve"},
}
"""What LLVM turns on along with each feature. A feature comes after those that it is built on."""

_LEVELS = (
    Cpu("x86-64", "x86_64", frozenset()),
    Cpu("x86-64-v2", "x86_64", _V2),
    Cpu("x86-64-v3", "x86_64", _V3),
    Cpu("x86-64-v4", "x86_64", _V4),
    Cpu("armv8-a", "aarch64", _NEON),
    Cpu("armv9-a", "aarch64", _SVE2),
)
_CORES = (
    ("x86_64", _V3, "haswell broadwell skylake alderlake raptorlake znver1 znver2 znver3"),
    ("x86_64", _V4, "skylake-avx512 cascadelake cooperlake"),
    ("x86_64", _ICE_LAKE, "icelake-client icelake-server tigerlake rocketlake znver4 znver5"),
    ("x86_64", _ICE_LAKE, "sapphirerapids emeraldrapids graniterapids"),
    ("aarch64", _NEON, "cortex-a72 cortex-a76 neoverse-n1 neoverse-v1 apple-m1 apple-m2 apple-m3"),
    ("aarch64", _SVE2, "neoverse-n2 neoverse-n3 neoverse-v2 neoverse-v3 grace"),
    ("aarch64", _SVE2, "cortex-a510 cortex-a520 cortex-a710 cortex-a720 cortex-x3 cortex-x4"),
)

CPUS = {cpu.name: cpu for cpu in _LEVELS} | {
    name: Cpu(name, architecture, features, tune=name)
    for architecture, features, names in _CORES
    for name in names.split()
}


def this_architecture() -> str:
    """That of the process, which under emulation is not the machine's."""
    architecture = llvm.process_triple().partition("-")[0]
    return _ARCHITECTURES.get(architecture, architecture)


@cache
def this_cpu() -> Cpu:
    name, architecture = llvm.host_cpu_name(), this_architecture()
    return Cpu(name, architecture, usable_features(architecture, llvm.host_features()), tune=name)


def usable_features(architecture: str, reported: frozenset[str]) -> frozenset[str]:
    """The features that code may rely on, given those that LLVM reports for a machine."""
    features = set(reported & (_ICE_LAKE | _SVE2))
    if architecture == "aarch64":  # Every system requires Neon, though macOS reports nothing.
        features |= _NEON
    # A virtual machine may list a feature without its base, as guests on an Apple M4 list SVE2.
    for feature, bases in _BUILT_ON.items():
        if not bases <= features:
            features.discard(feature)
    return frozenset(features)


def find_cpu(name: str | None) -> Cpu:
    """The named CPU, or for None and `native` this machine's."""
    if name is None or name == "native":
        return this_cpu()
    if name not in CPUS:
        raise Error(f"unknown CPU {name!r}; choose native or one of: {', '.join(CPUS)}")
    return CPUS[name]
