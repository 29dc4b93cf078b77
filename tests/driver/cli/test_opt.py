"""`tilehist-opt` ends as `xdsl-opt` does, given the same flags."""

import pytest
from xdsl.xdsl_opt_main import xDSLOptMain

from tilehist.cli import opt

SOUND = "func.func @f() {\n  func.return\n}\n"
INPUTS = {
    "sound": SOUND,
    "in-a-module": f"builtin.module {{\n{SOUND}}}\n",
    "bad-syntax": SOUND.replace("()", "("),
    "broken-rule": SOUND.replace("()", "() -> i8"),
    "unregistered": SOUND.replace("{", '{\n  "my.op"() : () -> ()'),
}
FLAGS = [
    "",
    "--verify-diagnostics",
    "--parsing-diagnostics",
    "--no-implicit-module",
    "--allow-unregistered-dialect",
    "--split-input-file --print-op-generic",
    "-f mlir -p cse,dce --print-between-passes",
    "--shrink",
]


def stock(arguments):
    try:
        xDSLOptMain(args=arguments).run()
    except SystemExit as leaving:
        return leaving.code
    except Exception:
        return 1
    return 0


@pytest.mark.parametrize("flags", FLAGS)
def test_flags(flags, tmp_path, capsys):
    for name, text in INPUTS.items():
        (path := tmp_path / f"{name}.mlir").write_text(text)
        arguments = [str(path), *flags.split()]
        expected, printed = stock(arguments), capsys.readouterr().out
        assert opt.main(arguments) == expected, name
        ours = capsys.readouterr().out
        assert ours == printed or f"{name}.mlir:" in ours, name  # Our diagnostics are our own.


def test_a_target_that_fails_gives_an_error(tmp_path, capsys):
    (path := tmp_path / "f.mlir").write_text(SOUND)
    assert opt.main([str(path), "-t", "riscv-asm"]) == 1
    assert "error: the target riscv-asm failed" in capsys.readouterr().err
