"""Execution in worker processes and on Dask clusters, for runs and studies alike."""
