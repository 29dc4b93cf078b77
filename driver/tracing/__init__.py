"""
From a NumPy function to tile IR, by one rule: it means what it means on NumPy arrays.

The function runs once on `Tile` objects, which NumPy hands back to us through its dispatch
protocols. Wherever NumPy can be asked for a result's type, its shape or an error, it is asked.
"""
