"""Limits on what is accepted, each far above real use. docs/limits.md explains them."""

SOURCE_BYTES = 16 << 20
NESTING = 64
INTEGER_BITS = 1 << 12
CONSTANT_ELEMENTS = 1 << 22
INLINED_OPS = 100_000
PARAMETERS = 1 << 10
TILE_ELEMENTS = 1 << 40
VECTOR_LANES = 1 << 12
LOCAL_BUFFER_BYTES = 1 << 20
CACHE_BYTES = 64 << 20
INTERPRETER_STEPS = 1_000_000_000
