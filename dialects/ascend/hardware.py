"""
The sizes and limits of one vector core of the Ascend 950 (Atlas 350, architecture 3510), from the
manual in the vendor's asc-devkit.
"""

REGISTER_BYTES = 256
VECTOR_REGISTERS = 32
MASK_REGISTERS = 8
STREAM_REGISTERS = 4

LOCAL_MEMORY_BYTES = 248 << 10
"""What a kernel may use by default, of 256 KiB."""
BLOCK_BYTES = 32
"""Local buffers, and the loads, stores and copies that use them, start on multiples of this."""

EVENTS = 6
"""The flags between one pair of pipes that a kernel may use. The system keeps two more."""

LOOP_DEPTH = 4
"""Loops that nest deeper become software loops, which are slower."""
COUNTER_LIMIT = 0xFFFF
"""The most that a lane of `Histograms` can count. What happens beyond it is not documented."""

VECTOR_CORES = 64
"""As many as the card of the vendor's samples has."""
