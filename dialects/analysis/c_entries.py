"""
The attributes that mark a *C entry*: a small function that finds scratch for a lowered one.

`tilehist.entry_of` names that function, and `tilehist.scratch_home` says where the scratch is.
"""

from dataclasses import dataclass
from enum import StrEnum, auto

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp

from tilehist.dialects.analysis.calls import functions_of
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.runtime.errors import Error

_ENTRY_OF, _HOME = "tilehist.entry_of", "tilehist.scratch_home"


class ScratchHome(StrEnum):
    STACK = auto()
    STATIC = auto()


@dataclass(frozen=True)
class CEntry:
    function: FuncOp
    home: ScratchHome


def can_have_entry(function: FuncOp) -> bool:
    """Whether the function needs scratch, of a size that is known before it is called."""
    signature = signature_of(function)
    return signature is not None and bool(signature.scratch) and not signature.run_time_sizes


def mark_entry(entry: FuncOp, lowered: FuncOp, home: ScratchHome) -> None:
    entry.attributes[_ENTRY_OF] = SymbolRefAttr(lowered.sym_name)
    entry.attributes[_HOME] = StringAttr(home.value)


def c_entries(module: ModuleOp) -> dict[FuncOp, CEntry]:
    """The entry of each lowered function that has one."""
    functions = functions_of(module)
    entries: dict[FuncOp, CEntry] = {}
    for entry in (f for f in functions.values() if _ENTRY_OF in f.attributes):
        name, home = entry.attributes[_ENTRY_OF], entry.attributes.get(_HOME)
        lowered = functions.get(name.string_value()) if isinstance(name, SymbolRefAttr) else None
        if lowered is None or lowered in entries or not can_have_entry(lowered):
            raise Error(f"{_ENTRY_OF} must name a function that needs static scratch, once", entry)
        if entry.function_type.inputs.data != lowered.function_type.inputs.data[:-1]:
            raise Error(f"an entry of {name} must take all its arguments but the scratch", entry)
        if not isinstance(home, StringAttr) or home.data not in list(ScratchHome):
            raise Error(f"{_HOME} must be one of: {', '.join(ScratchHome)}", entry)
        entries[lowered] = CEntry(entry, ScratchHome(home.data))
    return entries
