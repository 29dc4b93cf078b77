"""Arrays from data files as they come: NumPy's formats, raw binary, and CSV or text."""

import os
import re
from pathlib import PurePath

from tilehist.cli.datafiles import binary, text
from tilehist.cli.datafiles.binary import Extents
from tilehist.files import decode, display_name, map_bytes
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element, unsigned
from tilehist.runtime.errors import Error, Location

__all__ = ["Extents", "name_of", "path_of", "read_array"]

_FORMAT_OF_SUFFIX = {
    ".npy": "npy",
    ".npz": "npz",
    **dict.fromkeys([".bin", ".raw"], "raw"),
    **dict.fromkeys([".csv", ".tsv", ".txt"], "text"),
}
# Read as raw, these would give counts of the container in place of its values.
_ADVICE_FOR_SUFFIX = {
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".numbers"], "save the sheet as CSV"),
    **dict.fromkeys([".gz", ".bz2", ".xz", ".zst", ".zip"], "unpack it first"),
    **dict.fromkeys([".pkl", ".pickle", ".pt", ".pth"], "pickles are never loaded, so save .npy"),
    **dict.fromkeys([".safetensors", ".parquet", ".h5", ".hdf5", ".mat"], "save it as .npy"),
}
_FORCED = re.compile(r"(raw|text):(.+)", re.DOTALL)
_MEMBER = re.compile(r"(.+\.npz):(.+)", re.IGNORECASE | re.DOTALL)
_NUMBER = r"[-+]?(0x[\da-f]+|\d+\.?\d*(e[-+]?\d+)?|inf|nan)"
_LITERAL = re.compile(rf"{_NUMBER}([,;] ?{_NUMBER})*", re.IGNORECASE)


def read_array(spec: str, element: Element | None, shape: Extents = (None, None)) -> Array:
    """
    The array that one INPUT of a command line stands for.

    NumPy's files carry their own type and shape, which the caller checks. Raw binary and text
    are read as `element`, or without one as bytes, and laid out to suit `shape`.
    """
    element, name = element or unsigned(8), name_of(spec)
    if _is_literal(spec, shape):
        return text.read_table(spec.replace(";", "\n"), name, element, shape)
    forced, path, member = _split(spec)
    content = map_bytes(path)
    match forced or _format_of(path, content):
        case "npy":
            return binary.read_npy(content, name, element)
        case "npz":
            return binary.read_npz(content, name, member, element)
        case "raw":
            return binary.read_raw(content, name, element, shape)
        case _:
            try:
                return text.read_table(decode(bytes(content)), name, element, shape)
            except Error as error:
                if forced or _suffix(path) in (".csv", ".tsv"):
                    raise
                raise error.with_hint(f"to count the file's own bytes, write raw:{path}") from None


def name_of(spec: str) -> str:
    """What messages call an INPUT."""
    if _is_literal(spec):
        return "<command line>"
    _, path, member = _split(spec)
    return spec if member else display_name(path)


def path_of(spec: str) -> str:
    return _split(spec)[1]


def _is_literal(spec: str, shape: Extents | None = None) -> bool:
    """A file named like a number is a file, except where a single number is wanted."""
    return bool(_LITERAL.fullmatch(spec)) and (shape == () or not os.path.isfile(spec))


def _split(spec: str) -> tuple[str | None, str, str | None]:
    """The format that is forced, the path, and the member of an archive."""
    if not os.path.exists(spec):
        if match := _FORCED.fullmatch(spec):
            return match[1], match[2], None
        if match := _MEMBER.fullmatch(spec):
            return None, match[1], match[2]
    return None, spec, None


def _suffix(path: str) -> str:
    return PurePath(path).suffix.lower()


def _format_of(path: str, content: memoryview) -> str:
    start, suffix = bytes(content[:4096]), _suffix(path)
    if start.startswith(binary.NPY_MAGIC):
        return "npy"
    if binary.starts_like_npz(start):
        return "npz"
    if suffix in _ADVICE_FOR_SUFFIX:
        raise Error(
            f"a {suffix} file cannot be read: {_ADVICE_FOR_SUFFIX[suffix]}; "
            f"to count the file's own bytes, write raw:{path}",
            Location(path),
        )
    return _FORMAT_OF_SUFFIX.get(suffix) or ("text" if text.starts_like_text(start) else "raw")
