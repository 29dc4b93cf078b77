"""The host's sorting kernels. Start with `index_sort`, which chooses among them."""
