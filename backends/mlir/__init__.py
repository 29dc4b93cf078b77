"""Lowered IR out, for upstream MLIR's tools."""
