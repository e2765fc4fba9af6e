"""One run: its driver, its evaluator, and a policy for each evaluation mode."""
