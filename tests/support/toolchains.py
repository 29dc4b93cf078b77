"""C compilers and linkers, for this machine and for AArch64 under QEMU."""

import subprocess
from dataclasses import dataclass

import pytest

from support.engines import needs

needs_cross_tools = needs("qemu-aarch64", "aarch64-linux-gnu-gcc")


def tool(folder, *command, given=None):
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@dataclass
class Toolchain:
    target: str
    prefix: str = ""
    link: tuple[str, ...] = ()
    launch: tuple[str, ...] = ()

    def run(self, folder, sources, given):
        tool(folder, f"{self.prefix}gcc", *self.link, "-pthread", *sources, "-o", "program")
        return tool(folder, *self.launch, "./program", given=given)


CROSS = Toolchain("sve2", "aarch64-linux-gnu-", ("-static",), ("qemu-aarch64", "-cpu", "max"))
toolchains = pytest.mark.parametrize(
    "chain",
    [
        pytest.param(Toolchain("scalar"), marks=needs("gcc"), id="scalar"),
        pytest.param(Toolchain("host"), marks=needs("gcc"), id="host"),
        pytest.param(CROSS, marks=needs_cross_tools, id="sve2"),
    ],
)
