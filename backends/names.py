"""Names that are safe as symbols in C, C++, LLVM and assembly alike."""

import re
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.func import FuncOp

from tilehist.runtime.errors import Error

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq
"""
# Generated code calls these or includes them with <stddef.h>. GNU compilers predefine the last two.
_TAKEN = """
    memcpy memmove memset max_align_t nullptr_t ptrdiff_t rsize_t size_t wint_t NULL offsetof
    unreachable std linux unix
"""
# The types and limits of <stdint.h>, and the guards of our own headers.
_FAMILIES = (
    r"u?int\w*_t|(U?INT\w*|PTRDIFF|SIG_ATOMIC|R?SIZE|WCHAR|WINT)_(MIN|MAX|WIDTH|C)|TILEHIST_\w+_H"
)

_RESERVED = frozenset((_KEYWORDS + _TAKEN).split())
_IDENTIFIER = re.compile(rf"(?!_[_A-Z]|({_FAMILIES})$)[A-Za-z_]\w*", re.ASCII)


def is_safe(name: str) -> bool:
    return _IDENTIFIER.fullmatch(name) is not None and name not in _RESERVED


def symbol_of(function: FuncOp) -> str:
    """A public function's symbol. Callers spell it, so an unsafe one is refused, not changed."""
    name = function.sym_name.data
    if not is_safe(name):
        raise Error(
            f"the function name {name!r} cannot be a symbol: it must be a C identifier, "
            "and not one that C or C++ reserves",
            function,
        )
    return name


class LocalNames:
    """Hands out distinct, safe identifiers that stay close to the wished-for ones."""

    def __init__(self, *taken: str) -> None:
        self._taken = set(taken)
        self._last_suffix: dict[str, int] = {}

    def fresh(self, wish: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", wish).strip("_")
        name = stem = stem if is_safe(stem) else f"v_{stem}".rstrip("_")
        while name in self._taken:
            self._last_suffix[stem] = self._last_suffix.get(stem, 0) + 1
            name = f"{stem}_{self._last_suffix[stem]}"
        self._taken.add(name)
        return name

    @contextmanager
    def scope(self) -> Generator[None]:
        """The names that are handed out within this are free again afterwards."""
        outer = set(self._taken), dict(self._last_suffix)
        yield
        self._taken, self._last_suffix = outer
