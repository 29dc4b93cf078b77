"""One exporter from lowered IR to LLVM text, and llvmlite to compile that text."""
