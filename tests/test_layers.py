"""Imports run one way: driver, then passes and backends, then dialects, then runtime."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "runtime": {"runtime"},
    "dialects": {"runtime", "dialects", "xdsl"},
    "passes": {"runtime", "dialects", "passes", "xdsl"},
    "backends": {"runtime", "dialects", "backends", "xdsl"},
    "driver": {"runtime", "dialects", "passes", "backends", "driver", "xdsl"},
}
# These only hand on, to users, what the folders below them define.
FRONT_DOORS = {"driver/__init__.py", "driver/__main__.py", "driver/torch.py"}


def folder_of(dotted):
    """The folder that holds a module or one of its names; for another library, its name."""
    first, *parts = dotted.split(".")
    if first != "tilehist":
        return first
    folder = Path() if parts and parts[0] in MAY_IMPORT else Path("driver")
    while parts and (ROOT / folder / parts[0]).is_dir():
        folder /= parts.pop(0)
    return folder.as_posix()


def names_a_module(text):
    """As the argument of `import_late` does, or a row of a table that is imported on demand."""
    found = isinstance(text, str) and re.fullmatch(r"(tilehist(\.\w+)+)(:\w+)?", text)
    return found and (ROOT / folder_of(text) / f"{found[2][1:]}.py").is_file()


def imports():
    """Each import in the source, as the importing file and the imported folder."""
    for path in (path for layer in MAY_IMPORT for path in (ROOT / layer).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield path.relative_to(ROOT), folder_of(start + alias.name)
            elif isinstance(node, ast.Constant) and names_a_module(node.value):
                yield path.relative_to(ROOT), folder_of(node.value)


def test_imports_run_one_way():
    needs = defaultdict(set)
    for path, folder in imports():
        layer = folder.partition("/")[0]
        if layer in MAY_IMPORT["driver"]:
            assert layer in MAY_IMPORT[path.parts[0]], f"{path} imports {folder}"
            if path.as_posix() not in FRONT_DOORS and folder != path.parent.as_posix():
                needs[path.parent.as_posix()].add(folder)
    assert "runtime" in needs["dialects/hist"]
    assert "driver/api/dask" in needs["driver/api"]  # This import is a late one.
    TopologicalSorter(needs).prepare()  # Raises, and names the folders, if there is a cycle.
