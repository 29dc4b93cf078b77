"""The parts of `convert-hist-to-sve`. Start with `histogram`."""
