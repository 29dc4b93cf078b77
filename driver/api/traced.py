"""How the array functions recognise a traced tile, without importing the tracer or xDSL."""

from typing import Any

from tilehist.runtime.locks import import_late


class Traced:
    """The base class of what stands for an array while a function is traced."""


def on_tiles(options: object) -> Any:
    """The module that has each array function's form for traced tiles."""
    keyed = import_late("tilehist.tracing.keyed")
    keyed.check_options(options)
    return keyed
