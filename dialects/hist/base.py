"""What all tile ops share: their two forms, and the facts that each states about itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import (
    opt_prop_def,
    traits_def,
)
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import (
    EffectInstance,
    HasCanonicalizationPatternsTrait,
    MemoryEffect,
    MemoryEffectKind,
)
from xdsl.utils.exceptions import VerifyException

from tilehist.dialects.hist.facts import Combiner, Role, Tier
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.syntax import ClauseOp
from tilehist.dialects.hist.tile import TileType, tile_type
from tilehist.dialects.hist.view import ViewOp
from tilehist.runtime.signature import Shape

BINS = 256


class _Effects(MemoryEffect):
    """An op that returns tiles is pure. One that takes views reads or writes memory."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        kinds = [MemoryEffectKind.WRITE] * (not op.results)
        kinds += [MemoryEffectKind.READ] * any(isinstance(v.owner, ViewOp) for v in op.operands)
        return set(map(EffectInstance, kinds))


class _Canonicalize(RewritePattern, HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        return (cls(),)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        assert isinstance(op, TileOp)
        if (simpler := op.canonical_form()) is not None:
            rewriter.replace(op, simpler)
        # A view may change later, and a copy would drop what lies beyond the valid region.
        elif (src := op.copied) is not None and op.result_types == (src.type,):
            is_whole = not tile_type(src).has_valid_region
            if is_whole and not isinstance(src.owner, ViewOp) and not has_padding(src):
                rewriter.replace(op, [], [src])


class TileOp(ClauseOp, ABC):
    """
    An op on whole tiles. It either has results, or writes them `into` views.

    Besides its size rules, it states the facts that passes go by. By default it is a core op that
    works row by row, and goes along all its operands.
    """

    TIER: ClassVar[Tier] = Tier.CORE
    ROLES: ClassVar[Mapping[str, Role]] = {}
    """The role of each tile operand that is not `ELEMENTS`. `lengths` need not be named."""
    IN_PLACE: ClassVar[bool] = False
    """Whether the op may write into a view that it reads."""

    traits = traits_def(_Effects(), _Canonicalize())

    @abstractmethod
    def check(self, shapes: Shapes) -> None:
        """Verify the op, and tell `shapes` the sizes that it needs and produces."""

    @property
    def inputs(self) -> Sequence[SSAValue]:
        return self.operands[: len(self.operands) - len(self.into)]

    def role_of(self, name: str) -> Role:
        return self.ROLES.get(name, Role.LENGTHS if name == "lengths" else Role.ELEMENTS)

    def tiles_in(self, *roles: Role) -> list[tuple[SSAValue, Role]]:
        """The input tiles with their roles: all of them, or those that have one of `roles`."""
        return [
            (value, self.role_of(name))
            for name, values in self.named_inputs().items()
            for value in values
            if isinstance(value.type, TileType) and self.role_of(name) in (roles or Role)
        ]

    @property
    def by_rows(self) -> bool:
        """Whether row `r` of the results needs only row `r` of each operand, or its only row."""
        return True

    @property
    def combiner(self) -> Combiner | None:
        """What makes a row's result of the results for two pieces of it, if anything does."""
        return None

    @property
    def takes_pieces(self) -> bool:
        """Whether a row can come in pieces: combined, or each with the result so far as `START`."""
        return self.combiner is not None or Role.START in self.ROLES.values()

    @property
    def sums_floats(self) -> bool:
        return False

    @property
    def copied(self) -> SSAValue | None:
        """The operand whose elements the op would only repeat, if their types were equal."""
        return None

    @property
    def pads(self) -> bool:
        """Whether the result may have elements besides those that the op computes."""
        return False

    def canonical_form(self) -> "TileOp | None":
        """A simpler op with the same results, which `canonicalize` puts in this one's place."""
        return None

    def is_read(self, output: SSAValue) -> bool:
        """False for an output that a lowering need not compute."""
        return self.unread is None or output is not self.outputs[self.unread.value.data]

    def written(self, shapes: Shapes, output: SSAValue) -> Shape:
        """The output's shape, with the part that has a specified value as its valid region."""
        return shapes[output]

    def verify_(self) -> None:
        count = len(self.output_names())
        if sorted((len(self.results), len(self.into))) != [0, count]:
            raise VerifyException(f"it has {count} result(s), or as many views to write into")
        if not all(isinstance(view.owner, ViewOp) for view in self.into):
            raise VerifyException("it can write only into the result of a hist.view")
        read = [tile for tile, role in self.tiles_in() if not (self.IN_PLACE or role is Role.START)]
        if len(set(self.into).difference(read)) < len(self.into):
            raise VerifyException("it cannot write into a view that it also reads or writes")
        if self.unread is not None and not 0 <= self.unread.value.data < len(self.into):
            raise VerifyException("`unread` gives the position of one of the views written")
        self.check(Shapes())


class ElementwiseOp(TileOp, ABC):
    """
    An op whose one result has an element for each that it goes along.

    `fused` changes no result. It asks that the next op get the elements a piece at a time, so
    that the whole tile is never stored.
    """

    CLAUSES: ClassVar[tuple[str, ...]] = ("fused",)

    fused = opt_prop_def(UnitAttr)


def has_padding(tile: SSAValue) -> bool:
    return isinstance(tile.owner, TileOp) and tile.owner.pads
