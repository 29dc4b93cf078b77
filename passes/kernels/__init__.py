"""The loops of each tile op, which every target takes where it has nothing better."""
