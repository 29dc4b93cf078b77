"""What all the host's kernels are built of: CPU families, reading memory, keys and networks."""
