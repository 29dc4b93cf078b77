"""
A module as C sees it: its symbols, and LLVM text that defines them.

A lowered function is exported as it is, except that C callers of a static function pass tiles
only. If such a function needs scratch, it is exported as `name_with_scratch`, and `name` is a
small entry that finds the scratch for it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.llvm.exporter import export
from tilehist.backends.names import symbol_of
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import SCRATCH_ALIGNMENT, Signature

STACK_SCRATCH_BYTES = 64 << 10
STATIC_SCRATCH_BYTES = 1 << 30
"""For a whole object: position-independent code reaches only 2 GiB, the program's data included."""


class ScratchHome(Enum):
    NOWHERE = auto()
    CALLER = auto()
    STACK = auto()
    STATIC = auto()


@dataclass(frozen=True)
class CFunction:
    name: str
    function: FuncOp
    signature: Signature | None
    """None for a low-level function that was written by hand."""

    @staticmethod
    def of(function: FuncOp, name: str | None = None) -> "CFunction":
        return CFunction(name or symbol_of(function), function, signature_of(function))

    @property
    def scratch_home(self) -> ScratchHome:
        """Where a call of `name` has its scratch."""
        if self.signature is None or not self.signature.scratch:
            return ScratchHome.NOWHERE
        if self.signature.run_time_sizes:
            return ScratchHome.CALLER
        small = self.signature.scratch_bytes({}) <= STACK_SCRATCH_BYTES
        return ScratchHome.STACK if small else ScratchHome.STATIC

    @property
    def brings_scratch(self) -> bool:
        return self.scratch_home in (ScratchHome.STACK, ScratchHome.STATIC)

    @property
    def own_scratch_bytes(self) -> int:
        return self.signature.scratch_bytes({}) if self.signature and self.brings_scratch else 0

    @property
    def lowered_name(self) -> str:
        """The symbol that takes the lowered function's own parameters."""
        return f"{self.name}_with_scratch" if self.brings_scratch else self.name

    @property
    def scratch_bytes_name(self) -> str:
        return f"{self.name}_scratch_bytes"

    @property
    def names(self) -> set[str]:
        """Every name that the object or its header takes for this function."""
        if self.scratch_home is ScratchHome.NOWHERE:
            return {self.name}
        return {self.name, self.lowered_name, self.scratch_bytes_name}


def c_functions(module: ModuleOp) -> list[CFunction]:
    """The module's public functions, under their own names."""
    functions = [CFunction.of(function) for function in entry_points(module).values()]
    if not functions:
        raise Error("there is no public function to compile", module)
    owners: dict[str, str] = {}
    for function in functions:
        for name in sorted(function.names):
            if (owner := owners.setdefault(name, function.name)) != function.name:
                raise Error(
                    f"@{owner} and @{function.name} both need the C name {name}; rename one",
                    function.function,
                )
    return functions


def export_for_c(module: ModuleOp, cpu: Cpu, functions: Sequence[CFunction]) -> str:
    """The module as LLVM text that defines these functions, starting with the first."""
    static_bytes = 0
    for function in functions:
        static_bytes += function.own_scratch_bytes * (function.scratch_home is ScratchHome.STATIC)
        if static_bytes > STATIC_SCRATCH_BYTES:
            raise Error(
                f"this needs {static_bytes:,} bytes of static scratch, and an object holds at most "
                f"{STATIC_SCRATCH_BYTES:,}; with a `?` size, the caller passes the scratch",
                function.function,
            )
    public = {function.function.sym_name.data: function.lowered_name for function in functions}
    entries = {f.function.sym_name.data: _entry(f) for f in functions if f.brings_scratch}
    return export(module, cpu, public, entries)


def _entry(function: CFunction) -> str:
    tiles = [f"ptr %tile{number}" for number in range(len(function.function.args) - 1)]
    heading = f"define void @{function.name}({', '.join(tiles)}) #0"
    cells = f"[{function.own_scratch_bytes} x i8]"

    def call(scratch: str) -> str:
        return f"call void @{function.lowered_name}({', '.join([*tiles, scratch])}) noinline"

    if function.scratch_home is ScratchHome.STACK:
        # Probing keeps a large frame from stepping over the stack's guard page.
        return f"""\
{heading} "probe-stack"="inline-asm" {{
  %scratch = alloca {cells}, align {SCRATCH_ALIGNMENT}
  {call("ptr %scratch")}
  ret void
}}"""
    lock, scratch = f"@tilehist.{function.name}.lock", f"@tilehist.{function.name}.scratch"
    return f"""\
{lock} = internal global i32 0, align {SCRATCH_ALIGNMENT}
{scratch} = internal global {cells} zeroinitializer, align {SCRATCH_ALIGNMENT}

{heading} {{
  br label %acquire
acquire:
  %held = atomicrmw xchg ptr {lock}, i32 1 acquire, align 4
  %won = icmp eq i32 %held, 0
  br i1 %won, label %run, label %wait
wait:
  %still = load atomic i32, ptr {lock} monotonic, align 4
  %free = icmp eq i32 %still, 0
  br i1 %free, label %acquire, label %wait
run:
  {call(f"ptr {scratch}")}
  store atomic i32 0, ptr {lock} release, align 4
  ret void
}}"""
