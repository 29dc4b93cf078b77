"""The page for a compiled program or a traced function."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from tilehist.compiler.function import choose_function, entry_names
from tilehist.explore.page import explore
from tilehist.explore.sources import ir_source, python_source
from tilehist.explore.webpage import Page
from tilehist.source import to_text
from tilehist.targets.base import Options


def explore_program(module: ModuleOp, target: str, options: Options, inputs: Sequence[Any]) -> Page:
    names = entry_names(module)
    source = ir_source(to_text(module), ", ".join(f"@{name}" for name in names))
    call = (choose_function(names, None), inputs) if inputs else None
    return explore(source, options, first=target, call=call)


def explore_trace(
    module: ModuleOp, target: str, options: Options, inputs: Sequence[Any] | None
) -> Page:
    call = None if inputs is None else (entry_names(module)[0], inputs)
    return explore(python_source(module), options, first=target, call=call)
