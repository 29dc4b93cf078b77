"""The symbols that an object file expects its loader to supply."""

import struct

from tilehist.runtime.elf import ElfObject

_MACH_O_MAGIC = b"\xcf\xfa\xed\xfe"
# From Apple's <mach-o/loader.h> and <mach-o/nlist.h>.
_HEADER_BYTES = 32
_LC_SYMTAB = 2
_UNDEFINED_EXTERNAL = 1


def undefined_symbols(code: bytes) -> set[str]:
    """By their names in C. Code for loading is Mach-O on macOS, and ELF elsewhere, even Windows."""
    if code.startswith(_MACH_O_MAGIC):
        return _undefined_in_mach_o(code)
    return {s.name for s in ElfObject(code).symbols if s.name and not s.is_defined}


def _undefined_in_mach_o(code: bytes) -> set[str]:
    command = _HEADER_BYTES
    while (heading := struct.unpack_from("<II", code, command))[0] != _LC_SYMTAB:
        command += heading[1]
    table, count, names = struct.unpack_from("<8xIII", code, command)
    symbols = struct.iter_unpack("<IB11x", code[table : table + 16 * count])
    starts = (names + name for name, kind in symbols if kind == _UNDEFINED_EXTERNAL)
    return {code[start : code.index(0, start)].decode().removeprefix("_") for start in starts}
