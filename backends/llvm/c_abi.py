"""
A module as C sees it: its symbols, and LLVM text that defines them.

A lowered function is exported under its name. If `add-c-entries` has given it an entry that finds
its scratch, the entry takes the name, and the function itself becomes `name_with_scratch`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.llvm.exporter import export
from tilehist.backends.names import symbol_of
from tilehist.dialects.analysis.c_entries import CEntry, ScratchHome, c_entries
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.dialects.analysis.verification import entry_points
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.errors import Error
from tilehist.runtime.signature import Signature

STATIC_SCRATCH_BYTES = 1 << 30
"""For a whole object: position-independent code reaches only 2 GiB, the program's data included."""


@dataclass(frozen=True)
class CFunction:
    name: str
    function: FuncOp
    signature: Signature | None
    """None for a low-level function that was written by hand."""
    entry: CEntry | None

    @property
    def needs_scratch(self) -> bool:
        return self.signature is not None and bool(self.signature.scratch)

    @property
    def own_scratch_bytes(self) -> int:
        return self.signature.scratch_bytes({}) if self.signature and self.entry else 0

    @property
    def static_bytes(self) -> int:
        return self.own_scratch_bytes if self.entry and self.entry.home is ScratchHome.STATIC else 0

    @property
    def lowered_name(self) -> str:
        """The symbol that takes the lowered function's own parameters."""
        return f"{self.name}_with_scratch" if self.entry else self.name

    @property
    def scratch_bytes_name(self) -> str:
        return f"{self.name}_scratch_bytes"

    @property
    def names(self) -> set[str]:
        """Every name that the object or its header takes for this function."""
        if not self.needs_scratch:
            return {self.name}
        return {self.name, self.lowered_name, self.scratch_bytes_name}


def c_functions(module: ModuleOp) -> list[CFunction]:
    """The module's public functions, under their own names."""
    entries = c_entries(module)
    functions = [
        CFunction(symbol_of(function), function, signature_of(function), entries.get(function))
        for function in entry_points(module).values()
    ]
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


def export_for_c(
    module: ModuleOp, cpu: Cpu, functions: Sequence[CFunction], *, with_lines: bool = False
) -> str:
    """The module as LLVM text that defines these functions, starting with the first."""
    static_bytes = 0
    for function in functions:
        static_bytes += function.static_bytes
        if static_bytes > STATIC_SCRATCH_BYTES:
            raise Error(
                f"this needs {static_bytes:,} bytes of static scratch, and an object holds at most "
                f"{STATIC_SCRATCH_BYTES:,}; with a `?` size, the caller passes the scratch",
                function.function,
            )
    public: dict[str, str] = {}
    for function in functions:
        if function.entry is not None:
            public[function.entry.function.sym_name.data] = function.name
        public[function.function.sym_name.data] = function.lowered_name
    return export(module, cpu, public, hardened=True, with_lines=with_lines)
