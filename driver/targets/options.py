"""
The options of compiling and running. Functions and commands all take them from here.

A new option is a field of `Options`. That gives it its flag, its keyword and its entry in `help()`.
Type checkers cannot read keywords off a dataclass, so `NamedChoices` repeats its type for them.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from enum import Enum, auto
from functools import lru_cache
from typing import Any, TypedDict, TypeVar

from tilehist.runtime.arrays import as_integer
from tilehist.runtime.cpus import CPUS, find_cpu
from tilehist.runtime.errors import Error
from tilehist.targets import DEFAULT_TARGET, TARGETS

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

MAX_CORES = 1024


class Stage(Enum):
    """What an option changes, which decides who takes it."""

    LOWERING = auto()
    """The code: `compile`, the array functions, and the commands that compile or run."""
    RUNNING = auto()
    """How the code runs: `compile`, the array functions and `tilehist run`."""
    PRINTING = auto()
    """How text is written: `Program.emit` and `tilehist compile`."""


def _option(default: T, kind: type, stage: Stage, help: str) -> T:
    return field(default=default, metadata={"kind": kind, "stage": stage, "help": help})


@dataclass(frozen=True)
class Options:
    """Choices for compiling and running. A target ignores those that do not concern it."""

    interpret: bool = _option(False, bool, Stage.RUNNING, "always interpret the lowered IR")
    cpu: str | None = _option(
        None, str, Stage.LOWERING, "the CPU to compile for, such as x86-64-v3 or neoverse-v2"
    )
    vector_bits: int | None = _option(
        None, int, Stage.RUNNING, "sve2: the vector length, 128 to 2048"
    )
    qemu: bool = _option(False, bool, Stage.RUNNING, "sve2: run the real object under QEMU")
    cores: int = _option(1, int, Stage.RUNNING, "ascend: how many cores share the rows")
    split_rows: bool = _option(
        False, bool, Stage.LOWERING, "ascend: let several cores work on one long row"
    )
    show_encoding: bool = _option(
        False, bool, Stage.PRINTING, "asm: put each instruction's bits beside it"
    )
    expand_blocks: bool = _option(
        False, bool, Stage.PRINTING, "linx asm: print each tile op as its block of instructions"
    )
    print_debuginfo: bool = _option(
        False, bool, Stage.PRINTING, "ir, mlir: put each op's source location beside it"
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            if (value := getattr(self, option.name)) is not option.default:
                object.__setattr__(self, option.name, _as_kind(value, option))
        if self.cpu not in CPUS and self.cpu is not None:
            find_cpu(self.cpu)
        if self.vector_bits is not None and self.vector_bits not in range(128, 2049, 128):
            raise Error(
                f"vector bits must be a multiple of 128 up to 2048, found {self.vector_bits!r}"
            )
        if self.cores not in range(1, MAX_CORES + 1):
            raise Error(f"cores must be from 1 to {MAX_CORES}, found {self.cores!r}")


class NamedChoices(TypedDict, total=False):
    """The options that `compile` takes only by name."""

    qemu: bool
    cores: int
    split_rows: bool


class Choices(NamedChoices, total=False):
    """The target and its options, for `**options: Unpack[Choices]`."""

    target: str
    interpret: bool
    vector_bits: int | None
    cpu: str | None


ChoiceKey = tuple[tuple[str, object], ...]
"""`tuple(options.items())`, which is quick to make and to hash. `chosen` checks it."""


class UnknownOption(Error, TypeError):
    """Also a `TypeError`, as Python raises for any other unexpected keyword."""


def options_at(*stages: Stage) -> list[Field[Any]]:
    return [option for option in fields(Options) if option.metadata["stage"] in stages]


def chosen(choices: Mapping[str, object] | ChoiceKey) -> tuple[str, Options]:
    """The name of the target and its options, from a caller's keywords."""
    keywords: dict[str, Any] = dict(choices)
    check_known(keywords, ["target", *(o.name for o in options_at(Stage.LOWERING, Stage.RUNNING))])
    target = keywords.pop("target", DEFAULT_TARGET)
    if not isinstance(target, str):
        raise Error(f"target must be a name, found {type(target).__name__}")
    return target, Options(**keywords)


@lru_cache(64)
def runs_natively(choices: ChoiceKey) -> bool:
    """Whether these ask for code that this machine itself runs."""
    target, options = chosen(choices)
    is_here = options.cpu is None or find_cpu(options.cpu).runs_here
    return (
        target in TARGETS and TARGETS[target].runs_on_any_cpu and is_here and not options.interpret
    )


@lru_cache(64)
def _is_native_host(choices: ChoiceKey) -> bool:
    return runs_natively(choices) and chosen(choices)[0] == DEFAULT_TARGET


def runs_beside_numpy(choices: ChoiceKey) -> bool:
    """Whether all that is asked for is speed on this machine, so that NumPy may share the work."""
    try:
        return not choices or _is_native_host(choices)
    except TypeError:  # A choice cannot be hashed. Whoever uses it will say so.
        chosen(choices)
        return False


def check_known(keywords: Mapping[str, object], known: list[str]) -> None:
    for name in keywords:
        if name not in known:
            raise UnknownOption(f"unexpected keyword {name!r}; the options are: {', '.join(known)}")


def shows_options(function: F) -> F:
    """Make `help()` list each option in place of `**options`. Calls cost no more."""
    signature = inspect.signature(function)
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    options = [("target", DEFAULT_TARGET, str)]
    options += [(o.name, o.default, o.type) for o in options_at(Stage.LOWERING, Stage.RUNNING)]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, default, kind in options
        if name not in signature.parameters
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *added])
    return function


def _as_kind(value: object, option: Field[Any]) -> object:
    """The value as Python's own type: NumPy's integers would overflow."""
    if option.metadata["kind"] is int:
        return as_integer(value, option.name)
    if option.metadata["kind"] is bool:
        return bool(value)
    if not isinstance(value, str):
        raise Error(f"{option.name} must be a name, found {type(value).__name__}")
    return value
