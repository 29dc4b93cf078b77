"""The parts of the LinxISA lowering and of its register allocators."""
