"""`Rows` that lie in the chunks of a Dask array. Only this folder imports Dask."""
