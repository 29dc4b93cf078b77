"""The array functions: NumPy arrays in and out, with one small program behind each."""
