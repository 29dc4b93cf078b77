"""The passes that a user names with `-p`: ours, xDSL's, and those of other plug-ins."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.arg_spec import parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError, ShrinkException

from tilehist import source
from tilehist.compiler import pipeline
from tilehist.dialects.analysis.verification import verify
from tilehist.passes.hist.requirements import keeping_requirements
from tilehist.runtime.errors import Error


def run_passes(module: ModuleOp, spec: str, after_pass: pipeline.AfterPass | None = None) -> None:
    """Run the passes of `spec` on a verified module, in place."""
    for step in _parse(spec) if spec else ():
        with reporting_failures(module, f"the pass {step.name}"), keeping_requirements(module):
            step.apply(source.new_context(), module)
        try:
            verify(module)
        except Error as error:
            raise error.with_hint(f"the pass {step.name} left it so") from None
        if after_pass is not None:
            after_pass(step.name, module)


@contextmanager
def reporting_failures(module: ModuleOp, culprit: str = "a pass") -> Generator[None]:
    """Turn whatever a pass raises into an `Error`. Not every pass expects our IR."""
    try:
        with pipeline.naming_other_targets(module):
            yield
    except (Error, MemoryError, BrokenPipeError, ShrinkException):
        raise
    except Exception as error:
        verify(module)
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise Error(f"{culprit} failed: {cause}", module) from None


def _parse(spec: str) -> Sequence[ModulePass]:
    known = Universe.get_multiverse().all_passes
    try:
        named = list(parse_pipeline(spec))
        for name in (step.name for step in named if step.name not in known):
            near = " or ".join(get_close_matches(name, known))
            advice = f"did you mean {near}?" if near else "`tilehist-opt --help` lists them"
            raise Error(f"unknown pass {name!r}; {advice}")
        return [known[step.name]().from_pass_spec(step) for step in named]
    except Error:
        raise
    except (ArgSpecParseError, ValueError) as error:
        raise Error(f"bad pass: {error}") from None
