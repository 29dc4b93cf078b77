"""The terms in which a tile op tells passes about itself, so that none keeps a list of ops."""

from collections.abc import Callable, Sequence
from enum import Enum, StrEnum, auto

from xdsl.ir import Operation, SSAValue

Combiner = Callable[[SSAValue, SSAValue], Operation | Sequence[Operation]]
"""What makes one element of two: an `arith` op on integers that needs no guard, or several."""


class Tier(StrEnum):
    CORE = auto()
    """It has loops, which every target can take."""
    COMPOSITE = auto()
    """It is defined by its expansion. A target keeps it only if it has a kernel for it."""
    FUSED = auto()
    """A pattern makes it of other ops, for the targets on which that pays."""


class Role(Enum):
    """What an op takes a tile for."""

    ELEMENTS = auto()
    """What it goes along."""
    POSITIONS = auto()
    """Elements that each name a column: of the op's table if it has one, or else of its result."""
    TABLE = auto()
    """Rows that are each read as a whole."""
    EDGES = auto()
    """Rows that are each read as a whole, and most likely sorted."""
    START = auto()
    """What the result starts from. It may be the view that the op writes into."""
    COMMON = auto()
    """All of it serves every row."""
    LENGTHS = auto()
    """How many elements of each row take part."""
    RANKS = auto()
    """For each row, one or more places in its order."""
    KEYS = auto()
    """For each row, one or more keys."""
    FILTER = auto()
    """For each row, the top bytes of the keys that count."""

    @property
    def is_cut(self) -> bool:
        """Whether the work on a piece of a row needs only the same piece of this tile."""
        return self in (Role.ELEMENTS, Role.POSITIONS)
