"""Byte histograms, radix select, top-k and sort: written once, the same bits on every engine."""

from typing import TYPE_CHECKING

from tilehist.runtime import locks as _locks
from tilehist.runtime.errors import Error

if TYPE_CHECKING:
    from tilehist.api.bincount import bincount
    from tilehist.api.histogram import histogram
    from tilehist.api.quantiles import median, nanmedian, nanquantile, quantile
    from tilehist.api.selection import argsort, kth_value, topk
    from tilehist.program import Program, compile
    from tilehist.tracing.arguments import Spec
    from tilehist.tracing.jit import jit
    from tilehist.tracing.whole import trace

__all__ = [
    "Error",
    "Program",
    "Spec",
    "argsort",
    "bincount",
    "compile",
    "histogram",
    "jit",
    "kth_value",
    "median",
    "nanmedian",
    "nanquantile",
    "quantile",
    "topk",
    "trace",
]

# Every run of xdsl-opt imports this package for its plug-in, so the rest loads on first use.
_HOMES = {
    "Program": "program",
    "compile": "program",
    "Spec": "tracing.arguments",
    "jit": "tracing.jit",
    "trace": "tracing.whole",
    "histogram": "api.histogram",
    "kth_value": "api.selection",
    "topk": "api.selection",
    "argsort": "api.selection",
    "bincount": "api.bincount",
    "quantile": "api.quantiles",
    "nanquantile": "api.quantiles",
    "median": "api.quantiles",
    "nanmedian": "api.quantiles",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        with _locks.compiling:  # Reading the version imports more modules.
            return _locks.import_late("importlib.metadata").version("tilehist")
    if name not in _HOMES:
        raise AttributeError(f"module 'tilehist' has no attribute {name!r}")
    globals()[name] = getattr(_locks.import_late(f"tilehist.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
