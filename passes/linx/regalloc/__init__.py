"""Register allocation: hands for tiles, and registers for scalars."""
