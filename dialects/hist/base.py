"""What all tile ops share: their two forms, with results or writing into views."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, cast

from xdsl.dialects.builtin import I64, DenseArrayBase, IntegerAttr, IntegerType, i32
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    opt_prop_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.pattern_rewriter import RewritePattern
from xdsl.printer import Printer
from xdsl.traits import (
    EffectInstance,
    HasCanonicalizationPatternsTrait,
    MemoryEffect,
    MemoryEffectKind,
)
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from tilehist.dialects.hist import syntax
from tilehist.dialects.hist.clauses import SEGMENTS, Part, as_property
from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.tile import TileType
from tilehist.dialects.hist.view import ViewOp
from tilehist.runtime.signature import Shape

BINS = 256


class _Output(property):
    """Marks the properties that `output` makes, so that they can be listed."""


def output(position: int = 0) -> SSAValue:
    """Declares a tile that the op makes: its result, or after bufferization the view it fills."""
    return cast(SSAValue, _Output(lambda op: op.outputs[position]))


class _Effects(MemoryEffect):
    """An op that returns tiles is pure. One that takes views reads or writes memory."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        kinds = [MemoryEffectKind.WRITE] * (not op.results)
        kinds += [MemoryEffectKind.READ] * any(isinstance(v.owner, ViewOp) for v in op.operands)
        return set(map(EffectInstance, kinds))


class _Canonical(HasCanonicalizationPatternsTrait):
    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        from tilehist.dialects.hist.canonical import PATTERNS

        return PATTERNS


class TileOp(IRDLOperation, ABC):
    """
    An op on whole tiles: its `POSITIONAL` operands, then its `CLAUSES`.

    A clause is a flag, or a keyword with a number, a word or an operand. The op either has
    results, or writes them `into` views.
    """

    POSITIONAL: ClassVar[tuple[str, ...]]
    CLAUSES: ClassVar[tuple[str, ...]] = ()
    IN_PLACE: ClassVar[bool] = False
    """Whether the op may write into a view that it reads."""

    into = var_operand_def(TileType)
    made = var_result_def(TileType)
    unread = opt_prop_def(IntegerAttr[I64])

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = traits_def(_Effects(), _Canonical())

    @abstractmethod
    def check(self, shapes: Shapes) -> None:
        """Verify the op, and tell `shapes` the sizes that it needs and produces."""

    @property
    def inputs(self) -> Sequence[SSAValue]:
        return self.operands[: len(self.operands) - len(self.into)]

    @property
    def outputs(self) -> Sequence[SSAValue]:
        return self.results or self.into

    @classmethod
    def output_names(cls) -> list[str]:
        return [name for name, part in vars(cls).items() if isinstance(part, _Output)]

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
        read = () if self.IN_PLACE else self.inputs
        if len(set(self.into).difference(read)) < len(self.into):
            raise VerifyException("it cannot write into a view that it also reads or writes")
        if self.unread is not None and not 0 <= self.unread.value.data < len(self.into):
            raise VerifyException("`unread` gives the position of one of the views written")
        self.check(Shapes())

    @classmethod
    def of(cls, *result_types: Attribute, **parts: Part) -> Self:
        """Build the op from its operands, its clauses and its `body`, by name."""
        body = parts.pop("body", None)
        names = [name for name, _ in cls.get_irdl_definition().operands]
        operands: list[Any] = [parts.pop(name, None) for name in names]
        return cls.build(
            operands=operands,
            result_types=[result_types],
            properties={name: as_property(part) for name, part in parts.items()},
            regions=[body] if isinstance(body, Region) else [],
        )

    def with_parts(self, *result_types: Attribute, **changed: Part) -> Self:
        """A copy with other operands or clauses, and with these results or `into` views."""
        parts = {name: getattr(self, name) for name, _ in self.get_irdl_definition().operands}
        parts |= {name: part for name, part in self.properties.items() if name != SEGMENTS}
        body = self.regions[0].clone() if self.regions else None
        copy = self.of(*result_types, body=body, **parts | changed)
        copy.location = self.location
        copy.attributes.update(self.attributes)
        return copy

    @classmethod
    def create(cls, *, properties: Mapping[str, Attribute] = {}, **rest: Any) -> Self:  # pyright: ignore[reportIncompatibleMethodOverride]
        # Stored generic IR may have no count for the `into` operands, or no counts at all.
        stated, groups = properties.get(SEGMENTS), len(cls.get_irdl_definition().operands)
        counts: list[Any] = [1] * len(rest.get("operands", ()))
        if isa(stated, DenseArrayBase[IntegerType]):
            counts = list(stated.get_values())
        if stated is None or len(counts) == groups - 1:
            counts += [0] * (groups - len(counts))
            properties = {**properties, SEGMENTS: DenseArrayBase.from_list(i32, counts)}
        return super().create(properties=properties, **rest)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return syntax.parse(cls, parser)

    @classmethod
    def parse_body(cls, parser: Parser) -> Region | None:
        """What follows the types."""
        return None

    def print(self, printer: Printer) -> None:
        syntax.print_op(self, printer)
