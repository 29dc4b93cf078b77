"""The wheel, built from the project's own files and used away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
INSTALLED_AS = {"driver": "tilehist"} | {
    folder: f"tilehist/{folder}" for folder in ("runtime", "dialects", "passes", "backends")
}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def files():
    if (ROOT / ".git").exists() and shutil.which("git"):
        listed = run("git", "ls-files", "-z", cwd=ROOT).split("\0")
    else:
        found = (path for folder in INSTALLED_AS for path in (ROOT / folder).rglob("*"))
        listed = [path.relative_to(ROOT).as_posix() for path in (*found, *ROOT.iterdir())]
    return [name for name in listed if (ROOT / name).is_file() and "__pycache__" not in name]


@pytest.fixture(scope="module")
def wheel(files, tmp_path_factory):
    copy = tmp_path_factory.mktemp("source")
    for name in files:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", cwd=copy)
    (built,) = (copy / "dist").glob("*.whl")
    return built


def test_the_wheel_holds_the_whole_package_and_no_other_name(wheel, files):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    parts = (name.partition("/") for name in files)
    assert held == {f"{INSTALLED_AS[top]}/{rest}" for top, _, rest in parts if top in INSTALLED_AS}


def test_the_installed_wheel_runs_the_main_job(wheel, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    keys = np.random.default_rng(0).integers(0, 2**32, 100_000, np.uint32)
    keys.tofile(tmp_path / "keys.bin")
    shutil.copy(ROOT / "examples/top_byte.mlir", tmp_path)

    # -S skips the .pth file through which an editable install would supply a missing module.
    libraries = [path for path in sys.path if path.endswith("-packages")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *libraries])}
    command = [sys.executable, "-S", site / "bin/tilehist", "run", "top_byte.mlir", "keys.bin"]
    printed = run(*command, cwd=tmp_path, env=environment)
    expected = np.bincount(keys >> 24, minlength=256).cumsum()
    assert list(map(int, printed.split())) == expected.tolist()
