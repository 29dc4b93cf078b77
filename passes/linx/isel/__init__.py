"""Instruction selection: from loops, arithmetic and memory accesses to scalar LinxISA."""
