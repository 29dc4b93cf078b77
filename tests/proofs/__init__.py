"""Proofs, for all inputs, of the arithmetic in the IR that the real passes build: `make prove`."""
