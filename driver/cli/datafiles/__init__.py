"""Arrays from data files as they come: NumPy's formats, raw binary, and CSV or text."""

import os
import re
import sys
from pathlib import PurePath

from tilehist.cli.datafiles.binary import Extents, read_numpy, read_raw
from tilehist.cli.datafiles.text import Table
from tilehist.runtime.call import Array
from tilehist.runtime.elements import Element, unsigned
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.files import decode, display_name, kind_of, map_bytes

__all__ = ["Extents", "name_of", "path_of", "read_array"]

# Read as raw, these would give counts of the container in place of its values.
_ADVICE_FOR_SUFFIX = {
    **dict.fromkeys([".xlsx", ".xls", ".ods", ".numbers"], "save the sheet as CSV"),
    **dict.fromkeys([".gz", ".bz2", ".xz", ".zst", ".zip"], "unpack it first"),
    **dict.fromkeys([".pkl", ".pickle", ".pt", ".pth"], "pickles are never loaded, so save .npy"),
    **dict.fromkeys([".safetensors", ".parquet", ".h5", ".hdf5", ".mat"], "save it as .npy"),
    **dict.fromkeys([".npy", ".npz"], "this one is not in NumPy's format"),
}
_FORCED = re.compile(r"(raw|text):(.+)", re.DOTALL)
_MEMBER = re.compile(r"(.+\.npz):(.+)", re.IGNORECASE | re.DOTALL)
_NUMBER = r"[-+]?(0x[\da-f]+|\d+\.?\d*(e[-+]?\d+)?|inf|nan)"
_LITERAL = re.compile(rf"{_NUMBER}([,;] ?{_NUMBER})*", re.IGNORECASE)
_NUMPY = re.compile(rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*\.npy", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f\x7f]")


def read_array(spec: str, element: Element | None, shape: Extents = (None, None)) -> Array:
    """
    The array that one INPUT of a command line stands for.

    NumPy's files carry their own type and shape, which the caller checks. Raw binary and text
    are read as `element`, or without one as bytes, and laid out to suit `shape`.
    """
    element, name = element or unsigned(8), name_of(spec)
    if _is_literal(spec, shape):
        values, _ = Table(spec.replace(";", "\n"), name, element).read(expect_columns=True)
        return _to_shape(values, shape)
    forced, path, member = _split(spec)
    content, suffix = map_bytes(path), PurePath(path).suffix.lower()
    start, instead = bytes(content[:4096]), f"to count the file's own bytes, write raw:{path}"
    try:
        if not forced and _NUMPY.match(start):
            return read_numpy(content, path, member, element)
        if not forced and suffix in _ADVICE_FOR_SUFFIX:
            raise Error(f"a {suffix} file cannot be read: {_ADVICE_FOR_SUFFIX[suffix]}; {instead}")
        if forced == "raw" or not (forced or _is_text(suffix, start)):
            return read_raw(content, element, shape)
        if _CONTROL.search(text := decode(bytes(content)).rstrip("\x1a")):
            raise Error(f"found {kind_of(start) or 'binary data'}; expected text")
        expect_columns = len(shape) == 2 and shape[1] not in (None, 1)
        values, notes = Table(text, name, element).read(expect_columns=expect_columns)
        sys.stderr.writelines(Location(name).report("note", note) + "\n" for note in notes)
        return _to_shape(values, shape)
    except Error as error:
        if error.location and not forced and suffix not in (".csv", ".tsv"):
            error.with_hint(instead)
        raise Error(error.message, error.location or Location(name)) from None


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


def _is_text(suffix: str, start: bytes) -> bool:
    """By its suffix, or else by whether it starts with printable and mostly ASCII characters."""
    if suffix in (".csv", ".tsv", ".txt", ".bin", ".raw"):
        return suffix not in (".bin", ".raw")
    text = decode(start)
    is_ascii = len(text.encode("ascii", errors="ignore")) > 0.7 * len(text)
    return is_ascii and 0 not in start[:2] and not _CONTROL.search(text)


def _to_shape(table: Array, shape: Extents) -> Array:
    """A single line or column is a vector, unless the tile has just that many rows."""
    if table.size == 1 and not shape:
        return table.reshape(())
    is_vector = 1 in table.shape and (len(shape) == 1 or table.shape[:1] != shape[:1])
    return table.reshape(-1) if is_vector else table
