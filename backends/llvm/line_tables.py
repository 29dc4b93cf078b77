"""Just enough debug information for LLVM to say which op each instruction came from."""

import re

from tilehist.backends.listing import Line

# Metadata is numbered. The module's own flags come first, and each function's scope last.
_VERSION, _UNIT, _FILE, _FIRST_SCOPE = range(100, 104)

_LOCATION = re.compile(r"\t\.loc\t\d+ (\d+)")
_BOOKKEEPING = re.compile(
    r"\t\.(cfi_|file|p2align|size|type|text|globl|arch|section|ident)|\.L(tmp|func_|sec_)|$"
)
_NOTE = re.compile(r"^\t\.section\t\.note\.gnu\.property.*?(?=^\t\.(text|section))", re.M | re.S)


def scope(function_number: int) -> str:
    return f"!{_FIRST_SCOPE + function_number}"


def attachment(origin: int, scope: str) -> str:
    return f", !dbg !DILocation(line: {origin}, scope: {scope})"


def metadata(functions: int) -> str:
    subprogram = f"unit: !{_UNIT}, file: !{_FILE}, type: !DISubroutineType(types: !{{}})"
    subprogram += ", spFlags: DISPFlagDefinition"
    return "\n".join(
        [
            f"!llvm.module.flags = !{{!{_VERSION}}}",
            f"!llvm.dbg.cu = !{{!{_UNIT}}}",
            f'!{_VERSION} = !{{i32 2, !"Debug Info Version", i32 3}}',
            f"!{_UNIT} = distinct !DICompileUnit(language: DW_LANG_C, file: !{_FILE}, "
            "emissionKind: DebugDirectivesOnly)",
            f'!{_FILE} = !DIFile(filename: "ir", directory: "")',
            *(
                f"{scope(number)} = distinct !DISubprogram({subprogram})"
                for number in range(functions)
            ),
        ]
    )


def read_listing(assembly: str) -> list[Line]:
    """The labels, instructions and data of assembly that has `.loc` directives."""
    lines: list[Line] = []
    origin = 0
    for text in _NOTE.sub("", assembly).splitlines():
        if location := _LOCATION.match(text):
            # Line 0 is code that LLVM has merged or moved. It goes with its neighbours.
            origin = int(location[1]) or origin
        elif text.startswith(".Lfunc_end"):
            origin = 0
        elif not _BOOKKEEPING.match(text):
            lines.append(Line(text.expandtabs(), origin if text.startswith("\t") else 0))
    return lines
