"""From IR text to a verified module whose ops know their place in that text, and back."""

from io import StringIO

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.dialects.builtin import ModuleOp

from tilehist.backends.mlir.printer import MendedPrinter
from tilehist.dialects.analysis.verification import verify
from tilehist.dialects.common.locations import location_of, stamp
from tilehist.runtime import limits
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.files import display_name, normalize_newlines, read_text
from tilehist.source.parser import Text, parse_module
from tilehist.targets import DIALECTS, on_demand


def new_context() -> Context:
    context = Context()
    for name, factory in (get_all_dialects() | on_demand(DIALECTS)).items():
        context.register_dialect(name, factory)
    return context


def load(path: str) -> ModuleOp:
    """Parse and verify a file, or for `-` standard input."""
    try:
        return parse(read_text(path, limits.SOURCE_BYTES), display_name(path))
    except Error as error:
        if path.lower().endswith((".csv", ".tsv")):
            error.with_hint("this is named like a table of data, and the program comes first")
        raise


def parse(text: str, name: str = "<string>") -> ModuleOp:
    module = parse_unverified(new_context(), text, name)
    verify(module)
    return module


def parse_unverified(
    context: Context, text: str, name: str, first_line: int = 1, *, implicit_module: bool = True
) -> ModuleOp:
    if len(text) > limits.SOURCE_BYTES:
        raise Error(f"it is larger than the limit of {limits.SOURCE_BYTES:,} bytes", Location(name))
    module = parse_module(
        context, Text(normalize_newlines(text), name, first_line), implicit_module
    )
    if location_of(module) is None:
        stamp(module, Location(name))
    return module


def to_text(module: ModuleOp, *, print_debuginfo: bool = False) -> str:
    text = StringIO()
    try:
        MendedPrinter(text, print_debuginfo=print_debuginfo).print_op(module)
    except RecursionError:  # The ops of the affine dialect parse their own expressions.
        raise Error("an attribute nests too deeply to be printed", module) from None
    return text.getvalue() + "\n"
