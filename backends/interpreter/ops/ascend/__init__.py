"""The `ascend` ops, run on a model of one core."""

from tilehist.backends.interpreter.ops.ascend import arithmetic, compute, kernel, memory

__all__ = ["arithmetic", "compute", "kernel", "memory"]
