"""What a lowered module can be written as: LLVM text, assembly, an object, a header, an image."""

import re
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp

from tilehist.backends.listing import Line
from tilehist.backends.llvm.c_abi import c_functions, export_for_c
from tilehist.backends.llvm.exporter import compile_text
from tilehist.backends.llvm.header import header
from tilehist.backends.llvm.image import link_image
from tilehist.backends.llvm.line_tables import read_listing
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.elf import ElfObject
from tilehist.runtime.errors import Error

_WORD_BYTES = 4
_INSTRUCTION = re.compile(r"\t[a-z]")
_ALIGNMENT = re.compile(r"\t\.p2align\t(\d+)(?:, *\w*, *(\d+))?")
_ENCODING_COLUMN = 56
# Most releases of GNU as refuse these. They only repeat what the section .note.gnu.property says.
_BUILD_ATTRIBUTES = re.compile(r"^\t\.aeabi_.*\n", re.MULTILINE)

# The only library functions that compiled code calls. A raw image has to bring its own.
_BYTE_LOOP = """
define hidden ptr @{name}(ptr %to, {source}, i64 %count) nounwind "no-builtins" {{
entry:
  br label %test
test:
  %at = phi i64 [0, %entry], [%next, %body]
  %more = icmp ult i64 %at, %count
  br i1 %more, label %body, label %done
body:
  {fetch}
  %place = getelementptr i8, ptr %to, i64 %at
  store i8 %byte, ptr %place
  %next = add i64 %at, 1
  br label %test
done:
  ret ptr %to
}}
"""
_LIBRARY = {
    "memset": ("i32 %value", "%byte = trunc i32 %value to i8"),
    "memcpy": ("ptr %from", "%p = getelementptr i8, ptr %from, i64 %at\n%byte = load i8, ptr %p"),
}


def llvm_text(module: ModuleOp, cpu: Cpu) -> str:
    return export_for_c(module, cpu, c_functions(module))


def c_header(module: ModuleOp, cpu: Cpu) -> str:
    return header(c_functions(module), cpu)


def object_file(module: ModuleOp, cpu: Cpu) -> bytes:
    return compile_text(llvm_text(module, cpu), cpu).object_file()


def assembly(module: ModuleOp, cpu: Cpu) -> str:
    # LLVM leaves it to the command line to allow the instructions that it used.
    preamble = "\t.arch\tarmv8-a+sve2\n" if "sve2" in cpu.features else ""
    text = compile_text(llvm_text(module, cpu), cpu).assembly()
    return preamble + _BUILD_ATTRIBUTES.sub("", text)


def assembly_with_encodings(module: ModuleOp, cpu: Cpu) -> str:
    """AArch64 assembly, with each instruction's word from the object file in a comment."""
    if cpu.architecture != "aarch64":
        raise Error(
            f"encodings are shown for AArch64 only, and {cpu.name} is {cpu.architecture}; "
            "emit obj and read it with objdump -d"
        )
    cpu = replace(cpu, always_linux=True)
    return _add_encodings(assembly(module, cpu), object_file(module, cpu))


def listing(module: ModuleOp, cpu: Cpu) -> list[Line]:
    """The assembly without its bookkeeping, and for AArch64 with its encodings."""
    cpu = replace(cpu, always_linux=True)
    compiled = compile_text(export_for_c(module, cpu, c_functions(module), with_lines=True), cpu)
    text = _BUILD_ATTRIBUTES.sub("", compiled.assembly())
    if cpu.architecture == "aarch64":
        text = _add_encodings(text, compiled.object_file())
    return read_listing(text)


def _add_encodings(text: str, object_bytes: bytes) -> str:
    code = ElfObject(object_bytes).text
    lines: list[str] = []
    offset, in_code = 0, False
    for line in text.splitlines():
        if line.startswith(("\t.text", "\t.section", "\t.bss", "\t.data")):
            in_code = line == "\t.text"
        elif in_code and (alignment := _ALIGNMENT.match(line)):
            gap = -offset % (1 << int(alignment[1]))
            offset += gap if gap <= int(alignment[2] or gap) else 0
        elif _INSTRUCTION.match(line):
            word = int.from_bytes(code[offset : offset + _WORD_BYTES], "little")
            line += " " * max(1, _ENCODING_COLUMN - len(line.expandtabs())) + f"// 0x{word:08x}"
            offset += _WORD_BYTES
        lines.append(line)
    if offset != len(code):
        raise Error("LLVM's assembly and object differ in length; emit obj and use objdump -d")
    return "\n".join(lines) + "\n"


def raw_image(module: ModuleOp, cpu: Cpu) -> bytes:
    """The object's code and constants, linked. The first public function is at offset 0."""
    for function in c_functions(module):
        if function.static_bytes:
            raise Error(
                f"a raw image has no place for {function.static_bytes:,} bytes of static "
                "scratch; emit obj, or use a `?` size so that the caller passes the scratch",
                function.function,
            )
    cpu = replace(cpu, always_linux=True)
    objects = [ElfObject(object_file(module, cpu))]
    called = {symbol.name for symbol in objects[0].symbols if not symbol.is_defined}
    for name, (source, fetch) in _LIBRARY.items():
        if name in called:
            body = _BYTE_LOOP.format(name=name, source=source, fetch=fetch)
            library = compile_text(f'target triple = "{cpu.triple}"\n{body}', cpu)
            objects.append(ElfObject(library.object_file()))
    return link_image(objects)
