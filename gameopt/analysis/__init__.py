"""Analysis of finished runs and studies: metrics, convergence, statistical tests, rankings and gene usage."""
