"""The first step of most commands: from FILE to a module and its target."""

import sys
from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp

from tilehist import source
from tilehist.compiler import pipeline
from tilehist.dialects.analysis.warnings import warnings_for
from tilehist.targets import DEFAULT_TARGET
from tilehist.targets.base import Target


def load_module(path: str) -> ModuleOp:
    module = source.load(path)
    print_warnings(warnings_for(module))
    return module


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(warning, file=sys.stderr)


def target_for(module: ModuleOp, requested: str | None) -> Target:
    return pipeline.choose_target(module, DEFAULT_TARGET if requested is None else requested)
