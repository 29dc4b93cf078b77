"""
Programs as light graphs, which NumPy's own operators build and which need no xDSL.

A `Tile` stands for an array. What is done to it goes to a `Recorder`, whose rules add `Node`s. A
`Plan` lists those as tile ops, and is the key to the kernel cache. Only `ir.py`, which is loaded
on a miss, makes IR of it. The array functions and `jit` both come this way.
"""
