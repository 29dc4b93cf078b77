"""From tile values to views of buffers, and what a kernel sees of those."""
