"""IR to IR. Every decision about the generated code is made here."""
