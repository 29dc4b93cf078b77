"""
Running a *row program* on arrays of any layout. Start with `rows.py`.

A row program is a Python function of `TracedRows`. It is traced and compiled once, for any shape.
The passes choose its kernels; all that is decided here is how the work is dealt out.
"""
