"""
The LLVM intrinsic behind each CPU instruction: one module per dialect, named after it.

The exporters to LLVM and to upstream MLIR both read this table.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.ir import Attribute, SSAValue

from tilehist.backends.rules import Rules


@dataclass(frozen=True)
class Immediate:
    """A constant argument. A vector has the number in every lane."""

    number: int
    type: Attribute


class Intrinsic:
    """A call of `llvm.<name>`, which gives the op's one result."""

    def __init__(self, name: str, *arguments: SSAValue | Immediate) -> None:
        self.name, self.arguments = name, arguments


intrinsic_of: Rules[Callable[[Any], Intrinsic]] = Rules(__name__)
