"""The `ascend` ops, run on a model of one core."""

from tilehist.backends.interpreter.ops.ascend import compute, kernel, memory

__all__ = ["compute", "kernel", "memory"]
