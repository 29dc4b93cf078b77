"""Running an AArch64 object on any Linux machine: linked by GCC, and emulated by qemu-user."""

import shutil
import signal
import struct
import subprocess
import tempfile
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from tilehist.backends.llvm.c_abi import CFunction, export_for_c
from tilehist.backends.llvm.exporter import compile_text
from tilehist.dialects.analysis.c_entries import c_entries
from tilehist.dialects.analysis.signatures import signature_of
from tilehist.runtime.call import Array, Call
from tilehist.runtime.cpus import Cpu
from tilehist.runtime.errors import Error

SYMBOL = "tilehist_kernel"
"""The function's name in the executable, where its own might be one of the C library's."""

_QEMU, _GCC = "qemu-aarch64", "aarch64-linux-gnu-gcc"
_PACKAGES = {_QEMU: "qemu-user", _GCC: "gcc-aarch64-linux-gnu"}
_EXECUTABLES_KEPT = 16


class _Role(IntEnum):
    """As in qemu_runner.h."""

    NUMBER, INPUT, RESULT, SCRATCH = range(4)


def missing_packages() -> list[str]:
    """The Debian packages that this machine still needs."""
    missing = [package for tool, package in _PACKAGES.items() if shutil.which(tool) is None]
    compiler = shutil.which(_GCC)
    if compiler is None or not _has_c_library(compiler):
        missing.append("libc6-dev-arm64-cross")
    return missing


@cache
def _has_c_library(compiler: str) -> bool:
    # GCC repeats a name that it cannot find.
    return _run_tool([compiler, "-print-file-name=libc.a"], "find its C library").startswith(b"/")


class QemuFunction:
    """A lowered function in a static executable. Each call is one run of the emulator."""

    def __init__(self, module: ModuleOp, function: FuncOp, cpu: Cpu) -> None:
        if missing := missing_packages():
            raise Error(
                "running under QEMU needs tools that are not installed; "
                f"on Debian or Ubuntu: apt install {' '.join(missing)}"
            )
        entry = c_entries(module).get(function)
        exported = CFunction(SYMBOL, function, signature_of(function), entry)
        self._passes_scratch = exported.needs_scratch and entry is None
        parameters = len((function if entry is None else entry.function).args)
        self.executable = _link(export_for_c(module, cpu, [exported]), cpu, parameters)

    def run(self, call: Call, vector_bits: int, qemu_options: Sequence[str] = ()) -> None:
        results = [call.buffers[port.name] for port in call.signature.results]
        self._emulate(self._request(call), results, vector_bits, qemu_options)

    def run_on(self, parameters: Sequence[Array | int], vector_bits: int) -> None:
        """Run a function that was written by hand, and so may write any of its buffers."""
        request = b"".join(
            struct.pack("<qQ", _Role.NUMBER, given)
            if isinstance(given, int)
            else struct.pack("<qq", _Role.RESULT, given.nbytes) + given.tobytes()
            for given in parameters
        )
        buffers = [given.reshape(-1) for given in parameters if not isinstance(given, int)]
        self._emulate(request, buffers, vector_bits, ())

    def _emulate(
        self, request: bytes, written: list[Array], vector_bits: int, qemu_options: Sequence[str]
    ) -> None:
        with _temporary_folder() as folder:
            program = folder / "program"
            program.write_bytes(self.executable)
            program.chmod(0o700)
            cpu = f"max,sve-default-vector-length={vector_bits // 8}"
            command = [_QEMU, "-cpu", cpu, *qemu_options, str(program)]
            output = _run_tool(command, "run the program", request, folder)
        results = [buffer.view(np.uint8) for buffer in written]
        if len(output) != (expected := sum(map(len, results))):
            raise Error(f"{_QEMU} gave {len(output):,} bytes of results; expected {expected:,}")
        rest = np.frombuffer(output, np.uint8)
        for result in results:
            result[:], rest = rest[: len(result)], rest[len(result) :]

    def _request(self, call: Call) -> bytes:
        parts: list[bytes] = []
        for parameter in call.signature.parameters:
            if isinstance(parameter, str):
                parts.append(struct.pack("<qq", _Role.NUMBER, call.sizes[parameter]))
            else:
                role = _Role.RESULT if parameter in call.signature.results else _Role.INPUT
                buffer = call.buffers[parameter.name]
                parts += [struct.pack("<qq", role, buffer.nbytes), buffer.tobytes()]
        if self._passes_scratch:
            parts.append(struct.pack("<qq", _Role.SCRATCH, call.scratch.nbytes))
        return b"".join(parts)


@lru_cache(_EXECUTABLES_KEPT)
def _link(llvm_text: str, cpu: Cpu, parameters: int) -> bytes:
    # AArch64 passes a pointer just as it passes a 64-bit integer.
    types = ", ".join(["int64_t"] * parameters)
    values = ", ".join(f"p[{number}]" for number in range(parameters))
    source = [
        "#include <stdint.h>",
        f"#define PARAMETERS {parameters}",
        f"void {SYMBOL}({types});",
        f"static void call(int64_t *p) {{ {SYMBOL}({values}); }}",
        files("tilehist.backends.llvm").joinpath("qemu_runner.h").read_text(),
    ]
    with _temporary_folder() as folder:
        (folder / "main.c").write_text("\n".join(source))
        (folder / "kernel.o").write_bytes(compile_text(llvm_text, cpu).object_file())
        command = [_GCC, "-static", "main.c", "kernel.o", "-o", "program"]
        _run_tool(command, "link the program", folder=folder)
        return (folder / "program").read_bytes()


@contextmanager
def _temporary_folder() -> Generator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="tilehist-") as folder:
            yield Path(folder)
    except OSError as error:
        raise Error(f"cannot use a temporary folder: {error.strerror or error}") from None


def _run_tool(
    command: Sequence[str], purpose: str, given: bytes = b"", folder: Path | None = None
) -> bytes:
    """A tool's standard output. Whatever else it leaves, such as a core dump, goes in `folder`."""
    tool = Path(command[0]).name
    try:
        done = subprocess.run(command, input=given, capture_output=True, cwd=folder)
    except OSError as error:
        raise Error(f"cannot start {tool}: {error.strerror}") from None
    if done.returncode == 0:
        return done.stdout
    ending = f"exit status {done.returncode}"
    if done.returncode < 0:
        ending = signal.strsignal(-done.returncode) or f"signal {-done.returncode}"
    said = "; ".join(done.stderr.decode(errors="replace").strip().splitlines()[-3:])
    raise Error(f"{tool} could not {purpose} ({ending})" + (f": {said}" if said else ""))
