"""Passes that stay at tile level, and serve every target."""
