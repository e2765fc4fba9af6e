"""One ask/tell wrapper per algorithm."""
