"""`tilehist run FILE.s` and `FILE.bin`: a LinxISA kernel, on the user's data."""

import argparse
from collections import Counter
from dataclasses import replace

from tilehist.backends.linx import interface, machine
from tilehist.backends.linx.assembler import Program, assemble
from tilehist.backends.linx.fields import parse_number
from tilehist.cli.commands.inputs import (
    check_one_standard_input,
    naming_inputs,
    read_inputs,
    wanted_by_port,
)
from tilehist.cli.datafiles import read_array
from tilehist.cli.output.progress import watching
from tilehist.cli.output.results import check_destinations, present
from tilehist.explore.results import result_by_looks
from tilehist.runtime import limits
from tilehist.runtime.arrays import as_array
from tilehist.runtime.call import Array, Call
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.files import read_bytes, read_text
from tilehist.runtime.inputs import bind, results_of
from tilehist.runtime.signature import Shape, Signature, TilePort

# Far more than a kernel needs to visit its buffers, yet a runaway loop ends in seconds.
_STEPS = 1_000_000
_STEPS_PER_BYTE = 256


def run(args: argparse.Namespace) -> int:
    check_one_standard_input(args.file, *args.inputs)
    if args.target not in (None, "linx"):
        raise Error(f"a .s or .bin file is a LinxISA kernel; it cannot run on {args.target}")
    program = _load(args.file)
    entry = _entry(program, args.function)
    signature = _signature(program, entry, args)
    check_destinations(args, len(signature.results))
    with watching(args.profile) as monitor, naming_inputs(args.inputs):
        call = _bind(signature, args.inputs)
        size = sum(buffer.nbytes for buffer in (*call.buffers.values(), call.scratch))
        monitor.step_limit = min(monitor.step_limit, _STEPS + _STEPS_PER_BYTE * size)
        machine.runner(program, monitor, entry)(call)
    results = [
        result_by_looks(port.name, values, port.extents(call.sizes)[2])
        for port, values in zip(signature.results, results_of(call), strict=True)
    ]
    present(args, f"{args.function or args.file} on linx, encoded bytes", results)
    return 0


def _load(path: str) -> Program:
    if path.lower().endswith(".bin"):
        return Program(read_bytes(path, limits.SOURCE_BYTES), Location(path))
    return assemble(read_text(path, limits.SOURCE_BYTES), path)


def _entry(program: Program, wanted: str | None) -> int:
    """The offset to start at: a label, a number, or the one kernel that declares its results."""
    kernels = [
        offset for offset, notes in program.notes.items() if interface.declared(notes)["results"]
    ]
    if misplaced := set(kernels) - {0, *program.labels.values()}:
        message = "declare buffers before a kernel's first instruction, or beside its label"
        raise Error(message, program.notes[min(misplaced)][0][1])
    if wanted is None and len(kernels) > 1:
        names = ", ".join(n for n, at in program.labels.items() if at in kernels and n[0] != ".")
        raise Error(f"it has several kernels; name one with --function: {names}", program.origin)
    if wanted is None:
        return kernels[0] if kernels else 0
    offset = program.labels.get(wanted, parse_number(wanted))
    if offset is None or not 0 <= offset < len(program.code):
        raise Error(f"--function {wanted} is neither a label nor an offset in it", program.origin)
    return offset


def _signature(program: Program, entry: int, args: argparse.Namespace) -> Signature:
    entries = interface.declared(program.notes.get(entry, ()))
    scratch = None if args.scratch is None else [args.scratch]
    options = {"argument": args.argument, "result": args.result, "scratch": scratch}
    signature = interface.signature_from(interface.overridden(entries, options), program.origin)
    if not signature.results:
        raise Error(
            "say what the kernel writes, with an option such as `--result 2x256xui32` or a comment "
            "such as `// @result 2x256xui32` before its first instruction",
            program.origin,
        )
    return signature


def _bind(signature: Signature, specs: list[str]) -> Call:
    inputs: list[Array]
    if ports := signature.arguments:
        inputs = read_inputs(list(map(wanted_by_port, ports)), specs)
    else:
        inputs = [read_array(spec, None, (None, None)).reshape(1, -1) for spec in specs]
        ports = tuple(_port_like(array, f"arg{n}") for n, array in enumerate(inputs))
    for name, count in Counter(port.name for port in (*ports, *signature.results)).items():
        if count > 1:
            raise Error(f"two of the kernel's buffers are named {name}")
    return bind(replace(signature, arguments=ports), inputs)


def _port_like(row: Array, name: str) -> TilePort:
    return TilePort(name, as_array(row, name)[1], Shape(1, row.size, 1, row.size))
