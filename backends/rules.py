"""A table from op classes to what one back end does with them."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Generic, TypeVar

from xdsl.ir import Operation

from tilehist.runtime.locks import compiling, import_late

Rule = TypeVar("Rule")


class Rules(Generic[Rule]):
    """The rules for dialect `d` live in the module `<package>.d`, which loads on first use."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._rules: dict[type[Operation], Rule] = {}

    def __call__(self, *op_classes: type[Operation]) -> Callable[[Rule], Rule]:
        """A decorator that registers a rule."""

        def register(rule: Rule) -> Rule:
            self._rules.update(dict.fromkeys(op_classes, rule))
            return rule

        return register

    def find(self, op: Operation) -> Rule | None:
        if type(op) not in self._rules:
            module = f"{self._package}.{op.dialect_name()}"
            with compiling:  # Finding a module imports its package.
                if op.dialect_name().isidentifier() and find_spec(module) is not None:
                    import_late(module)
        return self._rules.get(type(op))
