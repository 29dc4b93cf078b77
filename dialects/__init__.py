"""What ops mean: their definitions and verifiers."""
