"""From bytes to assembly that gives the same bytes again."""

from collections.abc import Iterator, Mapping, Sequence

from tilehist.backends.linx import formats
from tilehist.backends.linx.formats import Instruction
from tilehist.backends.linx.syntax import HISTOGRAM_LENGTH, one_line

_ENCODING_COLUMN = 52


def disassemble(
    code: bytes,
    *,
    expand_blocks: bool = False,
    show_encoding: bool = False,
    headings: Mapping[int, Sequence[str]] | None = None,
) -> str:
    """`headings` are lines to print before the instruction at an offset."""
    decoded = dict(formats.decode_all(code))
    labels = _label_branches(decoded, len(code))
    lines: list[str] = []
    for offset, end, text in _statements(decoded, labels, expand_blocks):
        lines += (headings or {}).get(offset, ())
        lines += [f"{labels[offset]}:"] if offset in labels else []
        line = ("  " if decoded[offset].format in formats.BOUNDARIES else "    ") + text
        if show_encoding:
            line = f"{line:{_ENCODING_COLUMN}} // {offset:04x}: {code[offset:end].hex(' ')}"
        lines.append(line)
    lines += [f"{labels[len(code)]}:"] if len(code) in labels else []
    return "".join(f"{line}\n" for line in lines)


def _label_branches(decoded: dict[int, Instruction], size: int) -> dict[int, str]:
    """Name each target that is an instruction here. Others stay relative, as `.+N`."""
    targets = {
        offset: target
        for offset, instruction in decoded.items()
        if "target" in instruction.operands
        and ((target := offset + instruction["target"]) in decoded or target == size)
    }
    labels = {target: f".L{n}" for n, target in enumerate(sorted(set(targets.values())))}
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
