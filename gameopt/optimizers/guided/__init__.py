"""The `guided` optimizer."""
