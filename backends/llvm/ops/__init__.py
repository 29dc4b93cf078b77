"""How each op is written in LLVM: one module per dialect, named after it."""
