"""The kernel cache: what it keeps, when it must not be used, and how it survives mishaps."""

import errno
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import tilehist
from tilehist.compiler import function
from tilehist.runtime import cache, limits

ROOT = Path(__file__).parents[2]
COUNT = """
import sys, tilehist
assert tilehist.histogram(b"\\1\\1\\7", target="scalar")[[0, 1, 7]].tolist() == [0, 2, 3]
print("compiled" if "xdsl" in sys.modules else "loaded")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TILEHIST_CACHE_DIR", str(tmp_path / "kernels"))
    return tmp_path / "kernels"


def start(script, *flags, **options):
    command = [sys.executable, *flags, "-c", script]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def outcome(process):
    printed, _ = process.communicate()
    assert process.returncode == 0
    return printed.strip()


# Forking after the imports starts the processes closer together, and in less time.
TOGETHER = f"""
import multiprocessing, tilehist.api.engine.compiler, tilehist.targets.scalar
forking = multiprocessing.get_context("fork")

def exit_codes(count, first):
    processes = [forking.Process(target=exec, args=(first + {COUNT!r},)) for _ in range(count)]
    [process.start() for process in processes]
    return [process.join() or process.exitcode for process in processes]

kill = "import os, pathlib; pathlib.Path.replace = lambda *_: os.kill(os.getpid(), 9)"
assert exit_codes(1, kill) == [-9]
assert exit_codes(8, "") == [0] * 8
"""


def test_processes_that_start_together_and_one_killed_while_it_writes(folder):
    outcome(start(TOGETHER))
    assert sorted(path.name.startswith("draft") for path in folder.iterdir()) == [False, True]
    assert outcome(start(COUNT)) == "loaded"


def test_an_edit_to_the_source_is_noticed(tmp_path):
    package = tmp_path / "tilehist"
    shutil.copytree(ROOT / "driver", package)
    for name in ("runtime", "dialects", "passes", "backends"):
        shutil.copytree(ROOT / name, package / name)
    libraries = os.pathsep.join(path for path in sys.path if path.endswith("-packages"))

    def run(script):
        # -S skips the .pth file of an editable install, which would lead back to the checkout.
        script = f"from tilehist.runtime import cache\n{script}\nprint(cache.find('key'))"
        return outcome(
            start(script, "-S", cwd=tmp_path, env=os.environ | {"PYTHONPATH": libraries})
        )

    edit = "open('tilehist/passes/keys.py', 'a').write('#')"
    assert run("cache.keep('key', 1)") == "1"
    assert run(edit) == "None"
    # This process had imported the package before the edit, so it may hold the old code.
    assert run(f"import time; time.sleep(0.02); {edit}; cache.keep('key', 2)") == "None"
    assert run("cache.keep('key', 3)") == "3"


def test_compile_is_cached_by_program_and_options(folder, monkeypatch):
    text = (ROOT / "examples/top_byte.mlir").read_text()
    keys = np.array([[0x01000000, 0x01000007]], np.uint32)
    expected = tilehist.compile(text, "scalar")(keys)
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-99])
    np.testing.assert_array_equal(tilehist.compile(text, "scalar")(keys), expected)

    def refuse(*_, **_options):
        raise LookupError

    monkeypatch.setattr(function, "lower", refuse)
    again = tilehist.compile(text, "scalar")
    assert "scalar, native" in repr(again)
    np.testing.assert_array_equal(again(keys), expected)
    for arguments in [
        (text.replace("xui32", "xsi32"), "scalar"),
        (text, "host"),
        (text, "scalar", True),
        (text, "scalar", False, None, "x86-64"),
    ]:
        with pytest.raises(LookupError):
            tilehist.compile(*arguments)


def test_another_cpu_has_its_own_entries(monkeypatch):
    cache.keep("key", 1)
    monkeypatch.setattr(cache, "_compiler_identity", cache._compiler_identity.__wrapped__)
    assert cache.find("key") == 1
    here = cache.this_cpu()
    other = type(here)(here.name, here.architecture, here.features | {"another"})
    monkeypatch.setattr(cache, "this_cpu", lambda: other)
    assert cache.find("key") is None


def test_a_damaged_or_misplaced_entry_is_a_miss(folder):
    cache.keep("other", "other")
    other = next(folder.iterdir()).read_bytes()
    shutil.rmtree(folder)
    cache.keep("key", "value")
    (entry,) = folder.iterdir()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-1], whole + b"\0", whole.replace(b"value", b"valve"), other):
        entry.write_bytes(damaged)
        assert cache.find("key") is None
    cache.keep("key", "value")
    assert cache.find("key") == "value"


def test_it_is_private_and_ignored_if_others_can_write(folder, caplog, monkeypatch):
    umask = os.umask(0)
    try:
        cache.keep("key", 1)
    finally:
        os.umask(umask)
    (entry,) = folder.iterdir()
    assert [path.stat().st_mode & 0o777 for path in (folder, entry)] == [0o700, 0o600]
    for path, mode in [(entry, 0o620), (entry, 0o602), (folder, 0o770), (folder, 0o1777)]:
        path.chmod(mode)
        assert cache.find("key") is None
        path.chmod(0o700)
    assert cache.find("key") == 1
    assert ["other users can write" in message for message in caplog.messages] == [True]
    monkeypatch.setattr(os, "geteuid", lambda: entry.stat().st_uid + 1)
    cache.keep("another", 2)
    assert (cache.find("key"), list(folder.iterdir())) == (None, [entry])


def test_the_least_recently_used_go_first_and_other_files_stay(folder, monkeypatch):
    monkeypatch.setattr(limits, "CACHE_BYTES", 3500)
    for key in "abc":
        cache.keep(key, bytes(1000))
    (folder / "notes.txt").write_bytes(bytes(9000))
    for path in folder.iterdir():
        os.utime(path, (0, time.time() - 1000))
    assert cache.find("a") == cache.find("c")
    cache.keep("d", bytes(1000))
    assert [key for key in "abcd" if cache.find(key)] == ["a", "c", "d"]
    assert (folder / "notes.txt").exists()


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_leaves_nothing_and_is_still_read(folder, monkeypatch, number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    cache.keep("old", 1)
    monkeypatch.setattr(Path, "replace", fail)
    monkeypatch.setattr(os, "utime", fail)
    cache.keep("new", 2)
    assert (cache.find("old"), cache.find("new"), len(os.listdir(folder))) == (1, None, 1)


@pytest.mark.parametrize("name", ["", "file", "file/below"])
def test_no_folder_means_no_cache(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file").touch()
    monkeypatch.setenv("TILEHIST_CACHE_DIR", name)
    cache.keep("key", 1)
    assert (cache.find("key"), os.listdir()) == (None, ["file"])


def test_the_default_is_the_platforms_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("TILEHIST_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache.keep("key", 1)
    assert [path.parent.name for path in tmp_path.rglob("*-kernel")] == ["tilehist"]
