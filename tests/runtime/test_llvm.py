"""What compiling leaves behind, and where compiled code may not run."""

import re
import sys

import pytest

import tilehist
from tilehist.backends.llvm.exporter import export
from tilehist.runtime import llvm
from tilehist.runtime.cpus import CPUS
from tilehist.runtime.symbols import undefined_symbols
from tilehist.source import parse

from support.processes import in_new_process

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def kib_lost_by_each_compile(compiles):
    import gc
    import resource

    import tilehist

    def peak_after(count):
        for number in range(count):
            text = f"func.func @f{number}(%n: index) -> index {{ func.return %n : index }}"
            assert tilehist.compile(text, "scalar")(number) == number
            gc.collect(1)
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    before = peak_after(20)
    print((peak_after(compiles) - before) / compiles)


@linux_only
def test_a_dropped_program_gives_its_memory_back():
    assert float(in_new_process(kib_lost_by_each_compile, 150)) < 10


def call_where_memory_may_not_be_executed():
    import ctypes

    import numpy as np

    import tilehist

    set_mdwe, refuse_exec_gain = 65, 1
    if ctypes.CDLL(None).prctl(set_mdwe, *map(ctypes.c_ulong, (refuse_exec_gain, 0, 0, 0))):
        print("unsupported")
        return
    x = np.uint8([3, 3])
    for call in (
        lambda: tilehist.histogram(x, target="scalar"),
        lambda: tilehist.compile("func.func @f() { func.return }")(),
    ):
        try:
            call()
        except tilehist.Error as error:
            print(error)
    print(tilehist.histogram(x, target="scalar", interpret=True)[-1])


@linux_only
def test_a_process_that_may_not_execute_memory():
    *errors, total = in_new_process(call_where_memory_may_not_be_executed).splitlines()
    if total == "unsupported":  # Before Linux 6.3.
        pytest.skip("the kernel has no PR_SET_MDWE")
    assert total == "2"
    assert [bool(re.search("executable.*interpret=True", error)) for error in errors] == [True] * 2


def test_code_that_calls_what_the_process_lacks_is_not_loaded():
    text = """
    declare void @not_in_any_library()
    declare ptr @malloc(i64)
    define ptr @f() {
      call void @not_in_any_library()
      %buffer = call ptr @malloc(i64 1)
      ret ptr %buffer
    }"""
    code = llvm.CompiledModule(text, llvm.process_triple(), "", "", jit=True).object_file()
    with pytest.raises(tilehist.Error, match="calls not_in_any_library, which this process"):
        llvm.LoadedObject(code)


@pytest.mark.parametrize(
    ("triple", "cpu", "called"),
    [
        ("x86_64-unknown-linux-gnu", "x86-64", {"memset"}),
        ("aarch64-unknown-linux-gnu", "armv8-a", {"memset"}),
        ("x86_64-apple-darwin24.0.0", "x86-64", {"__bzero"}),
        ("arm64-apple-darwin24.0.0", "armv8-a", {"bzero"}),
        ("x86_64-pc-windows-msvc-elf", "x86-64", {"memset", "__chkstk"}),
        ("aarch64-pc-windows-msvc-elf", "armv8-a", {"memset", "__chkstk"}),
    ],
)
def test_what_code_for_each_system_calls(triple, cpu, called, monkeypatch):
    module = parse("""func.func @f(%n: index, %m: index) -> i8 {
      %frame = memref.alloca() : memref<70000xi8>
      %first = arith.constant 0 : index
      %step = arith.constant 1 : index
      %zero = arith.constant 0 : i8
      %one = arith.constant 1 : i8
      memref.store %one, %frame[%m] : memref<70000xi8>
      scf.for %at = %first to %n step %step {
        memref.store %zero, %frame[%at] : memref<70000xi8>
      }
      %found = memref.load %frame[%m] : memref<70000xi8>
      func.return %found : i8
    }""")
    monkeypatch.setattr(llvm, "process_triple", lambda: triple)
    text = export(module, CPUS[cpu], {"f": "f"})
    code = llvm.CompiledModule(text, triple, "", "", jit=True).object_file()
    assert undefined_symbols(code) == called


@pytest.mark.parametrize(
    ("cpu", "probe"),
    [("x86-64", r"subq\t\$4096, %rsp\n\tmovq\t\$0, \(%rsp\)"), ("armv8-a", r"xzr, \[sp\]")],
)
def test_a_large_frame_touches_each_of_its_pages(cpu, probe):
    module = parse("""func.func @f(%n: index, %m: index, %byte: i8) -> i8 {
      %frame = memref.alloca() : memref<70000xi8>
      memref.store %byte, %frame[%n] : memref<70000xi8>
      %found = memref.load %frame[%m] : memref<70000xi8>
      func.return %found : i8
    }""")
    assert re.search(probe, tilehist.compile(module, "scalar", True, cpu=cpu).emit("asm"))
