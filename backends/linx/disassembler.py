"""From bytes to assembly that gives the same bytes again."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tilehist.backends.linx import formats
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.syntax import HISTOGRAM_LENGTH, one_line

# Most instructions end before the first of these columns, and all but THISTOGRAM before the second.
_REMARK_COLUMN, _ENCODING_COLUMN = 32, 52


@dataclass
class Annotations:
    """What the bytes do not say, by the offset of an instruction."""

    headings: dict[int, list[str]] = field(default_factory=dict[int, list[str]])
    """Lines before its label."""
    labels: dict[int, str] = field(default_factory=dict[int, str])
    """A word to add to its label's number."""
    comments: dict[int, list[str]] = field(default_factory=dict[int, list[str]])
    """Lines after its label."""
    remarks: dict[int, str] = field(default_factory=dict[int, str])
    """A comment on its own line."""


def disassemble(
    code: bytes,
    *,
    expand_blocks: bool = False,
    show_encoding: bool = False,
    annotations: Annotations | None = None,
) -> str:
    decoded, extra = dict(formats.decode_all(code)), annotations or Annotations()
    labels = _label_branches(decoded, len(code), extra.labels)
    lines: list[str] = []
    for offset, end, text in _statements(decoded, labels, expand_blocks):
        lines += extra.headings.get(offset, ())
        lines += [f"{labels[offset]}:"] if offset in labels else []
        lines += extra.comments.get(offset, ())
        line = ("  " if decoded[offset].format in formats.BOUNDARIES else "    ") + text
        if remark := extra.remarks.get(offset):
            line = f"{line:{_REMARK_COLUMN}} // {remark}"
        if show_encoding:
            line = f"{line:{_ENCODING_COLUMN}} // {offset:04x}: {code[offset:end].hex(' ')}"
        lines.append(line)
    lines += [f"{labels[len(code)]}:"] if len(code) in labels else []
    return "".join(f"{line}\n" for line in lines)


def _label_branches(
    decoded: dict[int, Instruction], size: int, words: Mapping[int, str]
) -> dict[int, str]:
    """Name each target that is an instruction here. Others stay relative, as `.+N`."""
    targets = {
        offset: target
        for offset, instruction in decoded.items()
        if "target" in instruction.operands
        and ((target := offset + instruction["target"]) in decoded or target == size)
    }
    labels = {
        target: f".L{n}{words.get(target, '')}"
        for n, target in enumerate(sorted(set(targets.values())))
    }
    for offset, target in targets.items():
        decoded[offset] = decoded[offset].but(target=labels[target])
    return labels


def _statements(
    decoded: dict[int, Instruction], labels: Mapping[int, str], expand_blocks: bool
) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the text of each line."""
    offsets, position = list(decoded), 0
    while position < len(offsets):
        block, text = offsets[position : position + HISTOGRAM_LENGTH], None
        if not expand_blocks and labels.keys().isdisjoint(block[1:]):
            text = one_line([decoded[offset] for offset in block])
        if text is None:
            block, text = block[:1], str(decoded[block[0]])
        yield block[0], block[-1] + decoded[block[-1]].format.size, text
        position += len(block)
