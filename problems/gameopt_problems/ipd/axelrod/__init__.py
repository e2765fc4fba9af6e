"""Conversion to and from the Axelrod library, which is an optional dependency."""
