"""The host's kernels by name, so that a test or a benchmark can force one."""

from dataclasses import dataclass

from tilehist.passes.builder import I1, Constant, Value
from tilehist.passes.host.simd.isa import Isa
from tilehist.runtime.errors import Error

RIVALS: tuple[tuple[str, ...], ...] = (
    ("short-rows", "staging", "hot-values", "popcount", "subtables"),
    (
        *("lane-rows", "lane-maxima", "sampling", "radix-select"),
        *("counting", "nearly-sorted", "word-sort"),
    ),
)
"""Each entry names kernels that compete for the same work. Forcing one leaves the rest alone."""

_FAMILIES = {
    "hot-values": (Isa.AVX512_GFNI, Isa.AVX512, Isa.AVX2),
    "popcount": (Isa.AVX512_GFNI,),
}
"""The kernels that only some families of CPU have."""


def has_kernel(isa: Isa, kernel: str) -> bool:
    return isa in _FAMILIES.get(kernel, Isa)


@dataclass(frozen=True)
class KernelChoice:
    """Leaves the choice of kernel to sizes and samples, unless one is `forced`."""

    forced: str | None = None

    def check(self, isa: Isa) -> None:
        if self.forced is None:
            return
        known = [kernel for rivals in RIVALS for kernel in rivals]
        if self.forced not in known:
            raise Error(f"unknown kernel {self.forced!r}; choose one of: {', '.join(known)}")
        if not has_kernel(isa, self.forced):
            raise Error(f"the {isa.value} family has no {self.forced} kernel")

    def prefers(self, kernel: str, pays: Value | bool = True) -> Value:
        """
        Whether to use `kernel` where it would be correct: usually, if it `pays`.

        The answer is a constant if this kernel or a rival is forced, so the others are not built.
        """
        (rivals,) = (rivals for rivals in RIVALS if kernel in rivals)
        if self.forced in rivals:
            pays = self.forced == kernel
        return Constant(int(pays), I1) if isinstance(pays, bool) else pays


UNFORCED = KernelChoice()
