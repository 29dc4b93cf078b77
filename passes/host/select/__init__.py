"""The host's selection kernels. Start with `row_select`, which chooses among them."""
