"""Learns a finite automaton that is equivalent to an Axelrod player."""
