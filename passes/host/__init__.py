"""Tuned vector kernels for ordinary CPUs. docs/targets/host.md says which one runs when."""
