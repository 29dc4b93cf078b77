"""What running a kernel needs. Nothing here imports xDSL, so that it loads quickly."""
