"""What ops mean: their definitions and verifiers."""

# Whoever has ops in hand can raise an `Error` at one.
from tilehist.dialects.common import locations as locations
