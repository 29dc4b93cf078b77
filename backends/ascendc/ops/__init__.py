"""How each op is printed: one module per dialect, named after it."""
