"""LinxISA 0.56: its encodings, an assembler and a disassembler, and a machine that runs them."""
