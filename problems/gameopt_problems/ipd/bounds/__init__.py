"""Upper bounds on what any strategy can score."""
