"""`tilehist asm` and `tilehist disasm`, and the part of `tilehist run` that takes a kernel."""

import argparse
import sys

from tilehist.cli.commands.arguments import Commands
from tilehist.runtime import limits
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.files import (
    STANDARD_STREAM,
    check_spares_inputs,
    display_name,
    read_bytes,
    read_text,
    write_whole,
)


def add_commands(commands: Commands) -> None:
    parser = commands.add_parser(
        "asm",
        help="assemble LinxISA text into bytes",
        description="Assembles LinxISA 0.56: whole kernels or fragments, in the spelling of the "
        "manual\nor of the vendor's listings.",
        epilog="example:\n  tilehist asm linx_run.s -o linx_run.bin",
    )
    parser.add_argument("file", metavar="FILE.s", help="assembly; - is standard input")
    _add_output(parser, "FILE.bin", "default: standard output, in hexadecimal on a terminal")
    parser.set_defaults(handler=assemble_file)

    parser = commands.add_parser(
        "disasm",
        help="disassemble LinxISA bytes into text",
        description="Disassembles LinxISA 0.56 into text that assembles to the same bytes.",
        epilog="example:\n  tilehist disasm linx_run.bin --expand-blocks --show-encoding",
    )
    parser.add_argument("file", metavar="FILE.bin", help="instructions; - is standard input")
    _add_output(parser, "FILE.s", "default: standard output")
    parser.add_argument(
        "--show-encoding", action="store_true", help="put each offset and its bytes beside the text"
    )
    parser.add_argument(
        "--expand-blocks", action="store_true", help="print THISTOGRAM as its six instructions"
    )
    parser.set_defaults(handler=disassemble_file)


def _add_output(parser: argparse.ArgumentParser, metavar: str, help: str) -> None:
    parser.add_argument("-o", "--output", metavar=metavar, default=STANDARD_STREAM, help=help)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "LinxISA kernels (FILE.s or FILE.bin)",
        "Buffers arrive in a0, a1, ...: arguments, results, then the scratch. These options take\n"
        "the place of a kernel's own `// @argument`, `// @result` and `// @scratch` comments.",
    )
    group.add_argument(
        "--argument",
        metavar="TILE",
        action="append",
        help="one per INPUT, such as 2x128xui16 (default: each file's own type and shape)",
    )
    group.add_argument(
        "--result", metavar="TILE", action="append", help="one per result, such as 2x256xui32"
    )
    group.add_argument("--scratch", metavar="BYTES", help="the size of the scratch buffer")


def assemble_file(args: argparse.Namespace) -> int:
    from tilehist.backends.linx.assembler import assemble

    check_spares_inputs(args.output, [args.file])
    code = assemble(read_text(args.file, limits.SOURCE_BYTES), display_name(args.file)).code
    if args.output == STANDARD_STREAM and sys.stdout.isatty():
        print(code.hex(" "))
    else:
        write_whole(args.output, code)
    return 0


def disassemble_file(args: argparse.Namespace) -> int:
    from tilehist.backends.linx.disassembler import disassemble

    check_spares_inputs(args.output, [args.file])
    code = read_bytes(args.file, limits.SOURCE_BYTES)
    try:
        text = disassemble(code, expand_blocks=args.expand_blocks, show_encoding=args.show_encoding)
    except Error as error:
        raise Error(error.message, Location(display_name(args.file))) from None
    write_whole(args.output, text)
    return 0


def run_kernel(args: argparse.Namespace) -> int:
    from tilehist.cli.commands import linx_run

    return linx_run.run(args)
