"""The array functions. Each is written once, on `Rows`: in memory, in Dask chunks, or traced."""
