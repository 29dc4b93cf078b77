"""IR out: interpreted, compiled, or printed for another toolchain."""
