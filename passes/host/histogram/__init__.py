"""The host's counting kernels. Start with `row_histogram`, which chooses among them."""
