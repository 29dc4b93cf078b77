"""The lowering of each tile op to LinxISA's tile instructions. Start with `histogram`."""
