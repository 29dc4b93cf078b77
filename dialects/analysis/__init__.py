"""What can be said only of a whole function or module: its sizes, calls and validity."""
