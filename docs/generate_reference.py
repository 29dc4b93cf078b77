"""Writes reference.md from the definitions of every dialect and pass in the table of targets."""

import dataclasses
import inspect
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from xdsl.ir import TypeAttribute
from xdsl.irdl import IRDLOperation, OptionalDef, VariadicDef

from tilehist.dialects.hist import TileOp
from tilehist.targets import DIALECTS, PASSES, load

PAGE = Path(__file__).with_name("reference.md")

_INTRODUCTION = """\
# Reference: dialects and passes

`python docs/generate_reference.py` writes this page from the definitions; edit those, not this.
"""


def reference() -> str:
    links = [f"[`{name}`](#dialect-{name})" for name in DIALECTS]
    blocks = [_INTRODUCTION, f"Dialects: {', '.join(links)}. Then the [passes](#passes)."]
    for name, path in DIALECTS.items():
        blocks += _dialect(name, path)
    blocks += ["## Passes", "Run them with `tilehist-opt FILE -p 'first,second{option=value}'`."]
    for path in PASSES.values():
        blocks += _pass(load(path))
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"


def _dialect(name: str, path: str) -> Iterator[str]:
    dialect, module = load(path), import_module(f"tilehist.{path.partition(':')[0]}")
    yield from (f"## Dialect `{name}`", _text(module))
    for attribute in dialect.attributes:
        sigil = "!" if issubclass(attribute, TypeAttribute) else "#"
        yield from (f"### `{sigil}{attribute.name}`", _text(attribute))
    for op in dialect.operations:
        yield from (f"### `{op.name}`", _text(op), _parts(op))


def _parts(op: type[IRDLOperation]) -> str:
    definition = op.get_irdl_definition()
    operands, properties = dict(definition.operands), dict(definition.properties)
    properties.pop("operandSegmentSizes", None)
    groups = {"Operands": operands, "Properties": properties}
    if issubclass(op, TileOp):
        parts = operands | properties
        groups = {
            "Operands": {name: parts[name] for name in op.POSITIONAL},
            "Clauses": {name: parts[name] for name in op.CLAUSES},
        }
    groups["Results"] = dict(definition.results)
    if issubclass(op, TileOp):
        groups["Results"] = dict.fromkeys(op.output_names())
    tier = f"- Tier: {op.TIER}\n" if issubclass(op, TileOp) else ""
    return tier + "\n".join(
        f"- {title}: {', '.join(_part(name, part) for name, part in group.items())}"
        for title, group in groups.items()
        if group
    )


def _part(name: str, definition: object) -> str:
    if isinstance(definition, OptionalDef):
        return f"`{name}` (optional)"
    return f"`{name}` (any number)" if isinstance(definition, VariadicDef) else f"`{name}`"


def _pass(definition: type) -> Iterator[str]:
    yield from (f"### `{definition.name}`", _text(definition))
    options = dataclasses.fields(definition)
    yield "\n".join(
        f"- Option `{option.name}`, by default `{option.default}`" for option in options
    )


def _text(definition: object) -> str:
    # A dataclass without a docstring gets its signature as one.
    text = definition.__doc__
    if not text or text.startswith(f"{definition.__name__}("):
        raise ValueError(f"{definition.__name__} needs a docstring, which is its reference entry")
    return inspect.cleandoc(text)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
