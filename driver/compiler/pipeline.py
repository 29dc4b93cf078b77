"""Taking a module to a target: its passes, then one of its outputs."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr

from tilehist.dialects.analysis.buffer_function import holds_tiles
from tilehist.dialects.analysis.verification import lowered_for, verify
from tilehist.passes.cpu.record_cpu import CPU_ATTRIBUTE
from tilehist.passes.lowering import Unsupported
from tilehist.runtime.errors import Error
from tilehist.source import to_text
from tilehist.targets import DEFAULT_TARGET, TARGETS, find_target
from tilehist.targets.base import Options, Target

AfterPass = Callable[[str, ModuleOp], None]
"""Receives the name of a pass that has just run, and the module."""


def own_target(module: ModuleOp) -> str | None:
    """The target that the module is already lowered for, or whose ops it uses."""
    if (recorded := lowered_for(module)) is not None:
        return recorded
    used = {op.dialect_name() for op in module.walk()}
    return next((name for name, row in TARGETS.items() if used & row.dialects.keys()), None)


def choose_target(module: ModuleOp, requested: str = DEFAULT_TARGET) -> Target:
    """The requested target. Where that is the default, IR that is already lowered keeps its own."""
    target = find_target(requested)
    own = own_target(module)
    if own is None or own == requested:
        return target
    if own not in TARGETS or requested != DEFAULT_TARGET:
        raise Error(f"this IR is already lowered for {own}, not for {requested}", module)
    return find_target(own)


def with_own_cpu(module: ModuleOp, options: Options) -> Options:
    """Unless the options name a CPU, lowered IR keeps the one that it was lowered for."""
    recorded = module.attributes.get(CPU_ATTRIBUTE)
    if options.cpu is None and isinstance(recorded, StringAttr):
        return replace(options, cpu=recorded.data)
    return options


def lower(
    module: ModuleOp,
    target: Target,
    options: Options,
    after_pass: AfterPass | None = None,
    *,
    verifies: bool = True,
) -> None:
    """Run the target's passes on a verified module, in place."""
    with naming_other_targets(module):
        for step in target.pipeline(options):
            step.apply(Context(), module)
            if verifies:
                verify(module)
            if after_pass is not None:
                after_pass(step.name, module)


def prepare(
    module: ModuleOp, target: Target, kind: str, after_pass: AfterPass | None = None
) -> None:
    """Run the passes that one kind of output needs on a lowered module, in place."""
    for step in target.passes_for(kind):
        step.apply(Context(), module)
        if after_pass is not None:
            after_pass(step.name, module)


def emit(
    module: ModuleOp,
    target: Target,
    kind: str,
    options: Options,
    after_pass: AfterPass | None = None,
) -> str | bytes:
    """A lowered module as one of the target's outputs. It is prepared for that in place."""
    check_output(target, kind, options)
    options = with_own_cpu(module, options)
    prepare(module, target, kind, after_pass)
    if kind == "ir":
        return to_text(module, print_debuginfo=options.print_debuginfo)
    return target.outputs()[kind](module, options)


def check_output(target: Target, kind: str, options: Options) -> None:
    if kind not in (known := ["ir", *target.outputs()]):
        raise Error(f"target {target.name} cannot emit {kind}; it emits: {', '.join(known)}")
    if (options.show_encoding or options.expand_blocks) and kind != "asm":
        raise Error("--show-encoding and --expand-blocks need --emit asm")
    if options.print_debuginfo and kind not in ("ir", "mlir"):
        raise Error("--print-debuginfo needs --emit ir or mlir")


@contextmanager
def naming_other_targets(module: ModuleOp) -> Generator[None]:
    """Complete a target's refusal with the targets that do take the module, as it is now."""
    original = module.clone() if holds_tiles(module) else module
    try:
        yield
    except Unsupported as refusal:
        able = [name for name in TARGETS if find_target(name).accepts(original)]
        raise refusal.with_hint(f"targets that take it: {', '.join(able) or 'none'}") from None
