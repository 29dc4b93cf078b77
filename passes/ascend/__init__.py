"""The parts of `convert-hist-to-ascend`."""
