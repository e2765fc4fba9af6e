"""Strategy representations, and the classic strategies."""
