"""`tilehist-opt`: `xdsl-opt` with located errors, and our outputs as one of its targets."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.syntax_printer import SyntaxPrinter
from xdsl.targets.mlir import MLIRTarget
from xdsl.utils.arg_spec import parse_spec
from xdsl.utils.exceptions import ArgSpecParseError, ShrinkException
from xdsl.utils.target import Target
from xdsl.xdsl_opt_main import xDSLOptMain

import tilehist
from tilehist import source
from tilehist.backends.mlir.printer import MendedPrinter
from tilehist.cli.commands.modules import print_warnings
from tilehist.cli.commands.passes import reporting_failures
from tilehist.cli.output.console import describe, run_command, start_quickly
from tilehist.compiler import pipeline
from tilehist.dialects.analysis.verification import verify
from tilehist.dialects.analysis.warnings import warnings_for
from tilehist.passes.hist.requirements import keeping_requirements
from tilehist.runtime import limits
from tilehist.runtime.errors import Error, Location
from tilehist.runtime.files import STANDARD_STREAM, display_name, read_text, write_whole
from tilehist.source.parser import Unreadable
from tilehist.targets import DEFAULT_TARGET
from tilehist.targets.base import Options

_COMMAND = "tilehist-opt"
_SEPARATOR = "// -----"


@dataclass(frozen=True)
class EmitTarget(Target):
    """`-t 'tilehist{output=asm}'` finishes lowering, and prints one of our text outputs."""

    name = "tilehist"

    output: str = "llvm"
    target: str = DEFAULT_TARGET
    cpu: str | None = None

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        target, options = pipeline.choose_target(module, self.target), Options(cpu=self.cpu)
        pipeline.lower(module, target, options)
        print_warnings(target.warnings(module))
        text = pipeline.emit(module, target, self.output, options)
        if not isinstance(text, str):
            raise Error(f"{self.output} is not text; use `tilehist compile --emit {self.output}`")
        output.write(text)


class _HighlightingPrinter(MendedPrinter, SyntaxPrinter):
    pass


@dataclass(frozen=True)
class _MendedTarget(MLIRTarget):
    """The default output, by the printer whose text reads back."""

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        printer = (_HighlightingPrinter if self.syntax_highlight else MendedPrinter)(
            output,
            print_generic_format=self.print_generic_format,
            print_properties_as_attributes=self.print_properties_as_attributes,
            print_debuginfo=self.print_debuginfo,
        )
        printer.print_op(module)
        printer.print_metadata(ctx.loaded_dialects)
        output.write("\n\n")


@dataclass(frozen=True)
class _KeepingRequirements(ModulePass):
    """Any pass, after which the inputs that were refused are still refused."""

    step: ModulePass

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.step.name)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with keeping_requirements(op):
            self.step.apply(ctx, op)


class _Opt(xDSLOptMain):
    def register_all_arguments(self, arg_parser: argparse.ArgumentParser) -> None:
        _Opt.version_format = f"{_COMMAND} {tilehist.__version__}, on xDSL {{xdsl_version}}"
        super().register_all_arguments(arg_parser)
        arg_parser.prog = _COMMAND
        arg_parser.epilog = f"example: {_COMMAND} histogram.mlir -p convert-hist-to-scf"

    def register_all_targets(self) -> None:
        super().register_all_targets()
        self.available_targets["mlir"] = lambda: _MendedTarget

    def run(self) -> None:
        path = self.args.input_file or STANDARD_STREAM
        text = read_text(path, limits.SOURCE_BYTES)
        chunks = self._split(text) if self.args.split_input_file else [(text, 1)]
        outputs = [self._process(chunk, display_name(path), line) for chunk, line in chunks]
        write_whole(self.args.output_file or STANDARD_STREAM, f"{_SEPARATOR}\n".join(outputs))

    def setup_pipeline(self) -> None:
        super().setup_pipeline()
        steps = tuple(map(_KeepingRequirements, self.pipeline.passes))
        self.pipeline = replace(self.pipeline, passes=steps)

    def _process(self, text: str, name: str, first_line: int) -> str:
        try:
            module = self._parse(text, name, first_line)
            if not self.args.disable_verify:
                verify(module)
                print_warnings(warnings_for(module))
            with reporting_failures(module):
                self.apply_passes(module)
            with reporting_failures(module, f"the target {self.args.target}"):
                return self.output_resulting_program(module)
        except Error as error:
            syntax = isinstance(error, Unreadable)
            if not (self.args.parsing_diagnostics if syntax else self.args.verify_diagnostics):
                raise
            return describe(error, _COMMAND) + "\n"

    def _parse(self, text: str, name: str, first_line: int) -> ModuleOp:
        if parse_spec(self.args.frontend or "mlir").name == "mlir":
            implicit = not self.args.no_implicit_module
            return source.parse_unverified(
                self.ctx, text, name, first_line, implicit_module=implicit
            )
        try:
            return self.parse_chunk(BytesIO(text.encode()), "") or ModuleOp([])
        except Exception as error:  # A plug-in's parser may raise any kind.
            message = f"the frontend {self.args.frontend} cannot read it: {error}"
            raise Unreadable(message, Location(name)) from None

    @staticmethod
    def _split(text: str) -> Iterator[tuple[str, int]]:
        line = 1
        for chunk in text.split(_SEPARATOR):
            yield chunk, line
            line += chunk.count("\n")


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        start_quickly()

    def body() -> int:
        try:
            tool = _Opt("Runs tilehist's and xDSL's passes on IR.", arguments)
        except (ArgSpecParseError, ValueError) as error:
            raise Error(f"bad pass or target: {error}") from None
        try:
            tool.run()
        except ShrinkException:  # A pass tells a test-case reducer that the input is interesting.
            print("Success, can shrink")
            return 0
        if tool.args.shrink:
            print("Failure, can't shrink")
        return int(tool.args.shrink)

    return run_command(_COMMAND, body)
