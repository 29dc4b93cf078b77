"""What each op does when interpreted: one module per dialect, named after it."""
