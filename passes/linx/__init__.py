"""From tile ops to LinxISA: `kernels`, then `isel`, then `regalloc`."""
