"""Reading and writing whole files, with errors that name them."""

import mmap
import os
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from json import detect_encoding
from pathlib import Path

from tilehist.runtime.errors import Error, Location

STANDARD_STREAM = "-"
_KINDS = {
    b"\x93NUMPY": "a NumPy array",
    b"PK\3\4": "a zip archive, such as a .npz file or a workbook",
    b"\x1f\x8b": "a gzip file",
    b"ML\xefR": "MLIR bytecode, which mlir-opt turns into text",
    b"BC\xc0\xde": "LLVM bitcode",
    b"\x7fELF": "an object file or an executable",
}


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path or "''"


def read_bytes(path: str, limit: int | None = None) -> bytes:
    """A file's contents, or for `-` standard input's."""
    most = -1 if limit is None else limit + 1
    try:
        if path == STANDARD_STREAM:
            content = sys.stdin.buffer.read(most)
        else:
            with open(path, "rb") as file:
                content = file.read(most)
    except OSError as error:
        raise Error(f"cannot read it: {error.strerror}", Location(display_name(path))) from None
    if limit is not None and len(content) > limit:
        raise Error(f"it is larger than the limit of {limit:,} bytes", Location(display_name(path)))
    return content


def map_bytes(path: str) -> memoryview:
    """Like `read_bytes`, without copying a file that can be mapped into memory."""
    if path != STANDARD_STREAM and os.path.isfile(path):
        with suppress(OSError, ValueError), open(path, "rb") as file:
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return memoryview(read_bytes(path))


def kind_of(content: bytes) -> str | None:
    return next((kind for magic, kind in _KINDS.items() if content.startswith(magic)), None)


def decode(content: bytes) -> str:
    """UTF-8 or UTF-16. Bytes of a legacy code page matter only where parsers refuse them."""
    return normalize_newlines(content.decode(detect_encoding(content), errors="replace"))


def normalize_newlines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str, limit: int) -> str:
    """The source of a program."""
    if path.lower().endswith((".py", ".ipynb")):
        advice = "in Python, `tilehist.trace` gives a function's IR, and `jit(f).explore` its page"
        raise Error(f"found Python; expected IR: {advice}", Location(path))
    if kind := kind_of(content := read_bytes(path, limit)):
        raise Error(f"found {kind}; expected a program as text", Location(display_name(path)))
    return decode(content)


def check_writable(path: str) -> None:
    """Refuse early a path that `write_whole` would refuse."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise Error("cannot write it: it names a folder", Location(display_name(path)))
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise Error("cannot write it: its folder does not exist", Location(path))
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise Error("cannot write it: it is read-only", Location(path))


def check_spares_inputs(output: str, inputs: Iterable[str]) -> None:
    """Refuse an output that would take the place of what it is made from."""
    existing = (path for path in inputs if path != STANDARD_STREAM and os.path.isfile(path))
    if os.path.isfile(output) and any(os.path.samefile(path, output) for path in existing):
        raise Error("cannot write it: it is also an input", Location(output))


def write_whole(path: str, content: str | bytes) -> None:
    """Write all of `content` or leave the file as it was. `-` is standard output."""
    data = content.encode() if isinstance(content, str) else content
    if path == STANDARD_STREAM:
        if isinstance(content, bytes) and sys.stdout.isatty():
            raise Error("the output is binary; name a file with -o, or redirect it")
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    check_writable(path)
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)  # A device or a pipe cannot be replaced.
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise Error(f"cannot write it: {error.strerror}", Location(path)) from None


def _replace(path: Path, data: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".tilehist-") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
