"""
The one lock of tilehist, and what keeps a fork from copying any lock that a call will need.

Locks are taken in one order: `compiling`, then Python's lock on a module that is being imported,
then llvmlite's. So no module takes `compiling` while it is imported, and no finaliser takes it at
all, because the collector may run under either of the others. A compiled kernel runs under none.
"""

# logging's fork handler takes a lock that a compile may want. Registered first, it runs after ours.
import logging  # noqa: F401  # pyright: ignore[reportUnusedImport]
import os
import sys
import threading
from importlib import import_module
from types import ModuleType
from typing import Any

compiling = threading.RLock()
"""Held for all that a first call does and later ones skip: importing, compiling, loading code."""

_held_over_fork = threading.local()


def import_late(name: str) -> ModuleType:
    """Import a module on its first use. A child would wait for ever for one forked half-way."""
    with compiling:
        return import_module(name)


def _before_fork() -> None:
    held: list[Any] = []
    _held_over_fork.locks = held
    compiling.acquire()
    held.append(compiling)
    # numba shares llvmlite with us, and may be importing it or be inside LLVM right now.
    if "llvmlite.binding" in sys.modules:
        llvmlite_lock = import_module("llvmlite.binding").ffi.lib._lock._lock
        llvmlite_lock.acquire()
        held.append(llvmlite_lock)


def _after_fork() -> None:
    for lock in reversed(vars(_held_over_fork).pop("locks", [])):
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
