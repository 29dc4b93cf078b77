"""Forks, finalisers and other users of LLVM, while a compile is under way."""

import os

import pytest

from support.processes import in_new_process

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def fork_during_compiles(forks):
    """One thread imports and compiles, and another is inside llvmlite, as numba would be."""
    import itertools
    import os
    import signal
    import threading
    import time
    import warnings

    import numpy as np

    import tilehist

    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    x, done = np.uint8([3, 3]), threading.Event()

    def compile_often():
        tilehist.kth_value(x, 1, target="scalar")
        for number in itertools.takewhile(lambda _: not done.wait(0.001), itertools.count()):
            tilehist.compile(f"func.func @f{number}() {{ func.return }}")

    def use_llvmlite():
        from llvmlite import binding

        while not done.wait(0.001):
            with binding.ffi.lib._lock:
                time.sleep(0.005)

    others = [threading.Thread(target=target) for target in (compile_often, use_llvmlite)]
    for thread in others:
        thread.start()
    answered = 0
    for number in range(forks):
        time.sleep(0.001 * (1 + number % 20))
        if (child := os.fork()) == 0:
            signal.alarm(300)
            os._exit(int(tilehist.histogram(x, target="scalar")[-1]))
        answered += os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
    done.set()
    print(answered)


def test_a_child_can_call_whenever_it_was_forked():
    forks = int(os.environ.get("TILEHIST_FORKS", 3))
    assert in_new_process(fork_during_compiles, forks) == f"{forks}\n"


def imports_outside_the_lock():
    import sys

    import numpy as np

    import tilehist
    from tilehist.runtime.locks import compiling

    class Watcher:
        def find_spec(self, name, *_):
            if not compiling._is_owned():
                print(name)

    sys.meta_path.insert(0, Watcher())
    x = np.uint16([[3, 1, 2]])
    for target in ("scalar", "sve2", "ascend", "linx"):
        tilehist.histogram(x, target=target, lengths=2 if target != "linx" else None)
    tilehist.topk(x.tolist(), 2, target="scalar", interpret=True)
    tilehist.histogram(np.zeros(1 << 22, bool), target="scalar")
    tilehist.nanquantile(x.astype(np.float32), [0.2, 0.5], target="scalar")
    tile = "!hist.tile<1x1xbf16>"
    tilehist.compile(f"func.func @f(%x: {tile}) -> {tile} {{ func.return %x : {tile} }}")([1.0])
    assert tilehist.__version__
    del sys.meta_path[0]


def test_nothing_is_imported_while_a_fork_could_happen():
    assert in_new_process(imports_outside_the_lock) == ""


def free_a_program_inside_llvm():
    import gc
    import threading

    from llvmlite import binding

    import tilehist
    from tilehist.runtime.locks import compiling

    text = "func.func @f() { func.return }"
    program, has_lock = tilehist.compile(text), threading.Event()

    def compile_another():
        with compiling:
            has_lock.set()
            tilehist.compile(text)

    other = threading.Thread(target=compile_another)
    with binding.ffi.lib._lock:
        other.start()
        has_lock.wait()
        del program
        gc.collect()
    other.join()
    print("finished")


def test_the_collector_may_free_a_program_inside_a_call_to_llvm():
    assert in_new_process(free_a_program_inside_llvm) == "finished\n"
