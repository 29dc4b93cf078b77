"""Passes for all the targets that compile through LLVM."""
