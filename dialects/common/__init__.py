"""What the definitions of all dialects are built from."""
