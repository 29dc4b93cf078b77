"""Floats that have the same bits on every engine, whatever instructions its target has."""
