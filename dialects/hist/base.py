"""What all tile ops share: their two forms, and their syntax."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import auto
from typing import Any, ClassVar, Self, cast

from xdsl.dialects.builtin import I64, DenseArrayBase, IntegerAttr, IntegerType, UnitAttr, i32, i64
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, Operation, Region, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    OptionalDef,
    VariadicDef,
    irdl_attr_definition,
    opt_prop_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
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
from xdsl.utils.str_enum import StrEnum

from tilehist.dialects.hist.shapes import Shapes
from tilehist.dialects.hist.tile import TileType
from tilehist.dialects.hist.view import ViewOp
from tilehist.runtime.signature import Shape

BINS = 256


class Pad(StrEnum):
    """What fills a histogram's result outside the counts. `null` leaves it unspecified."""

    ZERO = auto()
    MAX = auto()
    MIN = auto()
    NULL = auto()


@irdl_attr_definition
class PadAttr(EnumAttribute[Pad], SpacedOpaqueSyntaxAttribute):
    """The `pad` clause of `hist.histogram`: `zero`, `max`, `min` or `null`."""

    name = "hist.pad"


class Reduction(StrEnum):
    ADD = auto()
    MIN = auto()
    MAX = auto()


@irdl_attr_definition
class ReductionAttr(EnumAttribute[Reduction], SpacedOpaqueSyntaxAttribute):
    """The `by` clause of `hist.reduce`: `add`, `min` or `max`."""

    name = "hist.reduction"


Part = SSAValue | Sequence[SSAValue] | Attribute | Region | Pad | Reduction | int | bool | None
"""An operand, or the value of a clause. None and False leave the part out."""

_NUMBER_CLAUSES = ("byte", "axis", "unread")
_WORD_CLAUSES = {"pad": Pad, "by": Reduction}
_SEGMENTS = "operandSegmentSizes"


class _Output(property):
    pass


def output(position: int = 0) -> SSAValue:
    """Declares a tile that the op makes: its result, or after bufferization the view it fills."""
    return cast(SSAValue, _Output(lambda op: op.outputs[position]))


class _Effects(MemoryEffect):
    """On values an op is pure. On views it reads and writes memory."""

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
            properties={name: _property(part) for name, part in parts.items()},
            regions=[body] if isinstance(body, Region) else [],
        )

    def with_parts(self, *result_types: Attribute, **changed: Part) -> Self:
        """A copy with other operands or clauses, and with these results or `into` views."""
        parts = {name: getattr(self, name) for name, _ in self.get_irdl_definition().operands}
        parts |= {name: part for name, part in self.properties.items() if name != _SEGMENTS}
        body = self.regions[0].clone() if self.regions else None
        copy = self.of(*result_types, body=body, **parts | changed)
        copy.location = self.location
        copy.attributes.update(self.attributes)
        return copy

    @classmethod
    def create(cls, *, properties: Mapping[str, Attribute] = {}, **rest: Any) -> Self:  # pyright: ignore[reportIncompatibleMethodOverride]
        # The generic form of format 1 counts no `into` operands, and often none at all.
        stated, groups = properties.get(_SEGMENTS), len(cls.get_irdl_definition().operands)
        counts: list[Any] = [1] * len(rest.get("operands", ()))
        if isa(stated, DenseArrayBase[IntegerType]):
            counts = list(stated.get_values())
        if stated is None or len(counts) == groups - 1:
            counts += [0] * (groups - len(counts))
            properties = {**properties, _SEGMENTS: DenseArrayBase.from_list(i32, counts)}
        return super().create(properties=properties, **rest)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start = parser.pos
        operands = cls._parse_positional(parser)
        parts = cls._parse_clauses(parser, operands)
        views = _parse_operands(parser) if parser.parse_optional_keyword("into") else []
        position = parser.pos
        if (keyword := parser.parse_optional_identifier()) is not None:
            known = ", ".join(cls.CLAUSES) or "none"
            parser.raise_error(f"unknown clause '{keyword}'; {cls.name} has: {known}", position)
        definition = cls.get_irdl_definition()
        for name, part in (*definition.operands, *definition.properties.items()):
            given = name in parts or name in operands or name == _SEGMENTS
            if not given and not isinstance(part, OptionalDef | VariadicDef):
                parser.raise_error(f"{cls.name} needs '{name}'", start)

        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        position = parser.pos
        types = parser.parse_function_type()
        written = [operand for group in operands.values() for operand in group]
        count = len(cls.output_names())
        if len(types.outputs) != count or len(views) not in (0, count):
            parser.raise_error(f"{cls.name} has {count} result(s)", position)
        if len(types.inputs) != len(written):
            counts = f"{len(written)} operand(s), but {len(types.inputs)} type(s)"
            parser.raise_error(f"{cls.name} has {counts}", position)
        values = iter(parser.resolve_operands(written, types.inputs.data, position))
        for name, group in operands.items():
            parts[name] = [next(values) for _ in group]
        if views:
            parts["into"] = parser.resolve_operands(views, types.outputs.data, position)
        op = cls.of(*(() if views else types.outputs), body=cls.parse_body(parser), **parts)
        op.attributes.update(attributes)
        return op

    @classmethod
    def parse_body(cls, parser: Parser) -> Region | None:
        """What follows the types."""
        return None

    @classmethod
    def _parse_positional(cls, parser: Parser) -> dict[str, list[UnresolvedOperand]]:
        start, written = parser.pos, _parse_operands(parser)
        if cls.POSITIONAL == ("srcs",):
            return {"srcs": written}
        if len(written) > len(cls.POSITIONAL):
            parser.raise_error(f"{cls.name} takes the operands {', '.join(cls.POSITIONAL)}", start)
        return {name: [operand] for name, operand in zip(cls.POSITIONAL, written, strict=False)}

    @classmethod
    def _parse_clauses(
        cls, parser: Parser, operands: dict[str, list[UnresolvedOperand]]
    ) -> dict[str, Any]:
        """The clauses that are properties. Those that are operands join `operands`."""
        parts: dict[str, Any] = {}
        if "value" in cls.get_irdl_definition().properties:
            parts["value"] = parser.parse_attribute()
        while True:
            position = parser.pos
            keyword = parser.parse_optional_keyword_in({*cls.CLAUSES, "unread"})
            if keyword is None:
                break
            if keyword in parts or keyword in operands:
                parser.raise_error(f"'{keyword}' is given twice", position)
            if keyword in _NUMBER_CLAUSES:
                parts[keyword] = parser.parse_integer(allow_boolean=False, allow_negative=False)
            elif keyword in _WORD_CLAUSES:
                parts[keyword] = parser.parse_str_enum(_WORD_CLAUSES[keyword])
            elif keyword in cls.get_irdl_definition().properties:
                parts[keyword] = True
            else:
                operands[keyword] = [parser.parse_unresolved_operand()]
        return parts

    def print(self, printer: Printer) -> None:
        operands: list[SSAValue] = []
        for name in self.POSITIONAL:
            part = getattr(self, name)
            operands += [part] if isinstance(part, SSAValue) else part or ()
        if operands:
            printer.print_string(" ")
            printer.print_list(operands, printer.print_ssa_value)
        if "value" in self.properties:
            printer.print_string(" ")
            printer.print_attribute(self.properties["value"])
        for keyword in (*self.CLAUSES, "unread"):
            clause: SSAValue | Attribute | None = getattr(self, keyword)
            if clause is None:
                continue
            printer.print_string(f" {keyword}")
            if isinstance(clause, SSAValue):
                printer.print_string(" ")
                printer.print_ssa_value(clause)
                operands.append(clause)
            elif isinstance(clause, PadAttr | ReductionAttr):
                printer.print_string(f" {clause.data}")
            elif isa(clause, IntegerAttr):
                printer.print_string(f" {clause.value.data}")
        if self.into:
            printer.print_string(" into ")
            printer.print_list(self.into, printer.print_ssa_value)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_function_type((v.type for v in operands), (v.type for v in self.outputs))


def _parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    first, rest = parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    return parser.parse_optional_undelimited_comma_separated_list(first, rest) or []


def _property(part: Part) -> Attribute | None:
    if part is None or isinstance(part, bool):
        return UnitAttr() if part else None
    if isinstance(part, Pad):
        return PadAttr(part)
    if isinstance(part, Reduction):
        return ReductionAttr(part)
    if isinstance(part, int):
        return IntegerAttr(part, i64)
    assert isinstance(part, Attribute)
    return part
