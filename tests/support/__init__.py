"""What the tests share: outside references, the table of cases, and the engines."""
