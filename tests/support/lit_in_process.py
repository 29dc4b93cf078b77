"""
Runs a lit test without starting a process, where its RUN lines use only our commands and filecheck.

Starting Python takes longer than most of these tests do. `lit` itself runs all the others.
"""

import io
import os
import re
import runpy
import shlex
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import filecheck.main

from tilehist import cli
from tilehist.cli import opt

COMMANDS = {
    "tilehist": cli.main,
    "tilehist-opt": opt.main,
    "filecheck": lambda arguments: filecheck.main.main(["filecheck", *arguments]),
}
_OTHER_DIRECTIVES = re.compile(r"\b(REQUIRES|UNSUPPORTED|XFAIL|DEFINE|REDEFINE):|\bEND\.")
# Redirections, other operators, wildcards, and substitutions that only lit knows. The flag
# turns xDSL's checks off for the rest of the process.
_NEEDS_A_SHELL = re.compile(r"[<>;&*?%]|\|\||--disable-verify")


@cache
def _substitutions():
    config = SimpleNamespace(environment={}, available_features=set(), substitutions=[])
    runpy.run_path(Path(__file__).parents[2] / "lit.cfg", {"config": config})
    return config.substitutions


def pipelines_of(path):
    """Each pipeline of the test as a list of commands; None if the test needs lit itself."""
    text = path.read_text("utf-8")
    script = "\n".join(re.findall(r"RUN:(.*)", text)).replace("\\\n", " ")
    for pattern, replacement in _substitutions():
        script = re.sub(pattern, getattr(replacement, "substitution", replacement), script)
    script = script.replace("%s", os.fspath(path)).replace("%S", os.fspath(path.parent))
    lines = re.split("\n|&&", script)
    unquoted = re.sub(r"'.*?'|\".*?\"", "", " ".join(lines))
    if _OTHER_DIRECTIVES.search(text) or _NEEDS_A_SHELL.search(unquoted):
        return None
    pipelines = [[shlex.split(command) for command in line.split(" | ")] for line in lines]
    ours = all(words and words[0] in COMMANDS for commands in pipelines for words in commands)
    return pipelines if ours else None


def first_failure(pipelines):
    """What the first command that fails has printed; None if they all succeed."""
    for commands in pipelines:
        piped = b""
        for words in commands:
            status, piped, errors = _run(words, piped)
            if status:
                return f"$ {shlex.join(words)}\n{(piped + errors).decode(errors='replace')}"
    return None


def _run(words, piped):
    buffers = {"stdin": io.BytesIO(piped), "stdout": io.BytesIO(), "stderr": io.BytesIO()}
    with ExitStack() as stack:
        for name, buffer in buffers.items():
            stream = io.TextIOWrapper(buffer, "utf-8", write_through=True)
            stack.enter_context(patch.object(sys, name, stream))
        try:
            status = COMMANDS[words[0]](words[1:])
        except SystemExit as leaving:
            status = leaving.code
        return status, buffers["stdout"].getvalue(), buffers["stderr"].getvalue()
