"""
Compiled kernels, kept on disk for later processes.

Each entry is one file: a checksum of its key and contents, then a pickle. Entries hold code that
will run, so only a folder and files that nobody else can write to are used. Whatever goes wrong
with the disk, the caller sees no more than a miss.
"""

import hashlib
import logging
import os
import pickle
import stat
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tilehist.runtime import IMPORTED_AT, limits
from tilehist.runtime.cpus import this_cpu

_SUFFIX = ".tilehist-kernel"
"""The user may name a folder that holds other files too. Only files of this kind are deleted."""
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_PACKAGES = ("", ".runtime", ".dialects", ".passes", ".backends")


def find(key: str) -> Any:
    """What was kept under `key` by the same compiler on the same kind of machine, or None."""
    try:
        if (path := _path_of(key)) is None:
            return None
        with open(path, "rb") as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            checksum, content = file.read(_CHECKSUM_BYTES), file.read(limits.CACHE_BYTES)
    except OSError:
        return None
    if checksum != _checksum(path, content):
        return None
    with suppress(OSError):
        os.utime(path)  # The entries that were used longest ago are the first to go.
    return pickle.loads(content)


def keep(key: str, value: object) -> None:
    """Store `value` whole or not at all, and make room for it."""
    with suppress(OSError):
        if (path := _path_of(key)) is None or _sources_were_edited():
            return
        content = pickle.dumps(value)
        # A killed process leaves its draft behind, to be deleted in time like any unused entry.
        draft = path.with_stem(f"draft-{os.urandom(8).hex()}")
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(_checksum(path, content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _trim(path.parent)


def _path_of(key: str) -> Path | None:
    """The file for an entry, or None if there is no folder that may be used."""
    if (name := os.environ.get("TILEHIST_CACHE_DIR")) is None:
        from platformdirs import user_cache_dir

        name = user_cache_dir("tilehist", appauthor=False)
    if not name:
        return None
    folder = Path(os.path.expanduser(name))
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not _is_private(folder.stat()):
        _explain_once(folder)
        return None
    digest = hashlib.sha256(_compiler_identity() + key.encode(errors="backslashreplace"))
    return folder / f"{digest.hexdigest()}{_SUFFIX}"


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":  # It has access lists instead, and the user's own folder is safe.
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


@cache
def _explain_once(folder: Path) -> None:
    message = "tilehist keeps no kernels in %s, because other users can write to it"
    logging.getLogger("tilehist").warning(message, folder)


def _checksum(path: Path, content: bytes) -> bytes:
    """The name is included, so that a file cannot pass for another entry."""
    return hashlib.sha256(path.name.encode() + content).digest()


def _trim(folder: Path) -> None:
    entries: list[tuple[float, int, Path]] = []
    for path in folder.glob(f"*{_SUFFIX}"):
        with suppress(FileNotFoundError):  # Another process is trimming too.
            status = path.stat()
            entries.append((status.st_mtime, status.st_size, path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > limits.CACHE_BYTES:
            path.unlink(missing_ok=True)


@cache
def _compiler_identity() -> bytes:
    """A digest of all that decides a kernel's code besides the program and its options."""
    cpu = this_cpu()
    machine = (cpu.triple, cpu.name, sorted(cpu.features))
    python = (sys.implementation.cache_tag, object.__basicsize__)
    # A library's version is in the name of its dist-info folder, and asking for it is far slower.
    libraries = [
        sorted(path.name for path in _folder_of(name).parent.glob(f"{name}-*"))
        for name in ("xdsl", "llvmlite", "numpy")
    ]
    digest = hashlib.sha256(repr((machine, python, libraries)).encode())
    for path in _sources():
        with open(path, "rb", buffering=0) as file:
            digest.update(file.read() + b"\0")
    return digest.digest()


def _sources_were_edited() -> bool:
    """If so, this process may be running other code than the files that its keys describe."""
    return any(IMPORTED_AT <= os.stat(path).st_mtime <= time.time() for path in _sources())


def _sources() -> list[str]:
    """Every source file. In an editable install, the packages lie in separate folders."""
    paths = (
        os.path.join(folder, name)
        for package in _PACKAGES
        for folder, _, names in sorted(os.walk(_folder_of(f"tilehist{package}")))
        for name in sorted(names)
        if name.endswith(".py") and name[:-3].isidentifier()
    )
    return list(dict.fromkeys(paths))


def _folder_of(package: str) -> Path:
    spec = find_spec(package)
    if spec is None or spec.origin is None or not os.path.isfile(spec.origin):
        raise FileNotFoundError(f"{package} is not installed as files")
    return Path(spec.origin).parent
