"""
Runs the examples in the manual, each page from top to bottom in a scratch copy of examples/.

A `python` block is executed. In a `console` block each `$ tilehist...` line is run, and the lines
shown below it must appear in its output, in order; `...` stands for anything. An `mlir` block whose
first line is `// examples/NAME` or `// tests/NAME` must be a part of that file.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from tilehist import cli
from tilehist.cli import opt

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]
COMMANDS = {"tilehist": cli.main, "tilehist-opt": opt.main}


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def first_missing(shown, printed):
    """The first line shown that was not printed. Runs of spaces count as one."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in filter(str.strip, shown.splitlines()):
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        if line.strip() != "..." and not any(re.fullmatch(pattern, found) for found in lines):
            return line
    return None


def run_session(block, capsys):
    for entry in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, _, shown = entry.partition("\n")
        program, *arguments = shlex.split(line, comments=True)
        if (main := COMMANDS.get(Path(program).name)) is None:
            continue
        capsys.readouterr()
        status = main(arguments)
        printed = "".join(capsys.readouterr())
        assert status == int("error:" in shown), f"$ {line}\n{printed}"
        assert first_missing(shown, printed) is None, f"$ {line}\n{printed}"


def has_examples(page):
    return any(language in ("python", "console") for language, _ in blocks_of(ROOT / page))


def test_the_main_pages_have_examples():
    assert all(map(has_examples, ["README.md", "docs/tutorial.md", "docs/commands.md"]))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)))
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    blocks, variables = blocks_of(ROOT / page), {}
    for language, block in blocks:
        if language == "python":
            exec(compile(block, page, "exec"), variables)
        elif language == "console":
            run_session(block, capsys)
        elif language == "mlir" and (named := re.match(r"// ((examples|tests)/\S+)\n", block)):
            assert block[named.end() :] in (ROOT / named[1]).read_text()


def test_output_that_was_not_printed_is_noticed():
    assert first_missing("a  b ...\n...\nd", "a b c\nx\nd") is None
    assert first_missing("a b", "a b c") == "a b"
    assert first_missing("d\nx", "x\nd") == "x"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", (ROOT / page).read_text("utf-8"))
    assert [link for link in links if not ((ROOT / page).parent / link).exists()] == []
