"""The lowering of each tile op on Ascend. Start with `histogram`."""
