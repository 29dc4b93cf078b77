"""C declarations for a lowered function, and the header that holds them."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from tilehist.backends.listing import harmless
from tilehist.backends.names import LocalNames
from tilehist.dialects.analysis.subset import check_runnable
from tilehist.dialects.common.types import INDEX, as_memref, bits_of, integer, scalar_of
from tilehist.runtime.elements import Element, Kind
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.signature import SCRATCH_ALIGNMENT, Scratch, Signature, TilePort
from tilehist.runtime.sizes import in_c, names_in

_WIDTH = 100
_C_FLOATS = {"f32": "float", "f64": "double"}
_C_NUMBERS: dict[Attribute, str] = {
    INDEX: "int64_t",
    **{integer(bits): f"uint{bits}_t" for bits in (8, 16, 32, 64)},
}
_CONVENTIONS = (
    "A tile is row-major, and needs only its element's alignment. Of an argument only the valid "
    "region is read, and of a result only the valid region is written. Results and scratch must "
    "overlap nothing else. Sizes must not be negative. The functions check none of this."
)


@dataclass(frozen=True)
class Parameter:
    c_type: str
    name: str
    meaning: str

    def __str__(self) -> str:
        return f"{self.c_type}{' ' * (not self.c_type.endswith('*'))}{self.name}"


def header_file(name: str, origin: str, declarations: Iterable[str]) -> str:
    guard = f"TILEHIST_{name}_H"
    parts = [
        _comment([*wrap(origin), "", *wrap(_CONVENTIONS)]),
        f"#ifndef {guard}\n#define {guard}",
        "#include <stddef.h>\n#include <stdint.h>",
        '#ifdef __cplusplus\nextern "C" {\n#endif',
        *declarations,
        "#ifdef __cplusplus\n}\n#endif",
        "#endif",
    ]
    return "\n\n".join(parts) + "\n"


def declarations_of(
    function: FuncOp, signature: Signature, name: str, query: str, local: LocalNames
) -> Iterator[str]:
    """A lowered function's prototype, and if it takes a scratch, the `query` for its size."""
    parameters, names = parameters_of(function, signature, local)
    if signature.scratch:
        size = f"{query}({', '.join(names.values())}) bytes, aligned to 8 or more, holding anything"
        parameters.append(Parameter("void *", local.fresh("scratch"), size))
    yield prototype(name, parameters, requirements_of(signature, names))
    if signature.scratch:
        yield scratch_query(f"static inline size_t {query}", signature, names)


def parameters_of(
    function: FuncOp, signature: Signature, local: LocalNames
) -> tuple[list[Parameter], dict[str, str]]:
    """All parameters but the scratch, and the C name of each run-time size."""
    names = {size: local.fresh(size) for size in signature.run_time_sizes}
    parameters: list[Parameter] = []
    for port, argument in zip(signature.parameters, function.args, strict=False):
        if isinstance(port, str):
            parameters.append(Parameter("int64_t", names[port], ""))
        else:
            is_result = port in signature.results
            name = argument.name_hint if is_result else None
            parameters.append(_tile(port, local.fresh(name or port.name), is_result, names))
    return parameters, names


def prototype_by_hand(function: FuncOp, name: str) -> str:
    check_runnable(function)
    returned = [_c_type(kind, function) for kind in function.function_type.outputs]
    if len(returned) > 1:
        raise Error("a C header cannot declare a function that has several results", function)
    local = LocalNames(name)
    parameters = [
        Parameter(
            _c_type(a.type, function), local.fresh(a.name_hint or f"arg{a.index}"), str(a.type)
        )
        for a in function.args
    ]
    return prototype(name, parameters, [], *returned)


def _c_type(kind: Attribute, function: FuncOp) -> str:
    if as_memref(kind) is not None and bits_of(kind) > 1:
        return f"{_C_NUMBERS[scalar_of(kind)]} *"
    if kind not in _C_NUMBERS:
        raise Error(f"a C header cannot declare a value of type {kind}", function)
    return _C_NUMBERS[kind]


def requirements_of(signature: Signature, names: Mapping[str, str]) -> list[str]:
    notes = [
        f"Requires {in_c(rule.small, names)} <= {in_c(rule.large, names)}."
        for rule in signature.requirements
    ]
    if signature.checks:
        notes += ["Afterwards *status is 0, or says why the results mean nothing:"]
    for number, check in enumerate(signature.checks, 1):
        notes += wrap(f"{number}: {harmless(check.complaint)}" + _line_of(check.place))
    return notes


def _line_of(place: Location | None) -> str:
    return f" (line {place.line})" if place and place.line else ""


def _tile(port: TilePort, name: str, is_result: bool, names: Mapping[str, str]) -> Parameter:
    rows, cols, valid_rows, valid_cols = (in_c(size, names) for size in port.shape.sizes)
    meaning = f"{rows} x {cols} of {port.element}"
    if port.element.kind is Kind.FLOAT and port.element.name not in _C_FLOATS:
        meaning += ", as bits"
    if (rows, cols) != (valid_rows, valid_cols):
        meaning += f"; the valid region is {valid_rows} x {valid_cols}"
    return Parameter(f"{'const ' * (not is_result)}{_c_element(port.element)} *", name, meaning)


def _c_element(element: Element) -> str:
    integral = f"{'u' * (element.kind is not Kind.SIGNED)}int{element.bits}_t"
    return _C_FLOATS.get(element.name, integral)


def scratch_query(heading: str, signature: Signature, names: Mapping[str, str]) -> str:
    """The definition of a function from the run-time sizes to the bytes of scratch."""

    def piece_bytes(piece: Scratch) -> str:
        sizes = [f"(size_t){in_c(f, names)}" for f in piece.factors if isinstance(f, str)]
        items = " * ".join(
            [*sizes, *(str(f) for f in piece.factors if isinstance(f, int) and f != 1)]
        )
        items += f" / {piece.divisor}" * (piece.divisor > 1)
        items = f"({items} + {piece.extra})" if piece.extra else items
        unit = SCRATCH_ALIGNMENT
        return f"({items} * {piece.item_bytes} + {unit - 1}) / {unit} * {unit}"

    varying = [p for p in signature.scratch if any(isinstance(f, str) for f in p.factors)]
    fixed = sum(piece.bytes({}) for piece in signature.scratch if piece not in varying)
    terms = [*map(piece_bytes, varying), *([str(fixed)] if fixed or not varying else [])]
    used = names_in(*(factor for piece in varying for factor in piece.factors))
    sizes = [f"int64_t {name}" for name in names.values()]
    lines = [
        call_form(heading, sizes) + " {",
        *(f"  (void){name};" for size, name in names.items() if size not in used),
        "  return " + " +\n         ".join(terms) + ";",
        "}",
    ]
    return "\n".join(lines)


def prototype(
    name: str, parameters: Sequence[Parameter], notes: Sequence[str], returned: str = "void"
) -> str:
    described = [parameter for parameter in parameters if parameter.meaning]
    column = max((len(parameter.name) for parameter in described), default=0)
    lines = [f"{parameter.name:{column}}  {parameter.meaning}" for parameter in described]
    lines += ["", *notes] if notes else []
    declaration = call_form(f"{returned} {name}", list(map(str, parameters))) + ";"
    return f"{_comment(lines)}\n{declaration}" if lines else declaration


def call_form(heading: str, parameters: Sequence[str]) -> str:
    line = f"{heading}({', '.join(parameters) or 'void'})"
    return (
        line if len(line) < _WIDTH - 1 else f"{heading}(\n    " + ",\n    ".join(parameters) + ")"
    )


def wrap(text: str) -> list[str]:
    return textwrap.wrap(text, _WIDTH - 3, break_long_words=False)


def _comment(lines: Sequence[str]) -> str:
    return "\n".join(["/*", *(f" * {line}".rstrip() for line in lines), " */"])
