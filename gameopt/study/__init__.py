"""Studies: their definition, their plan, and the execution of their jobs in processes or on a cluster."""
