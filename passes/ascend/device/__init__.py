"""The Ascend core as kernels see it: its rows, memories, pipes and registers."""
