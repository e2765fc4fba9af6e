"""The run policies for exact, noisy and coevolving problems, and the components that they share."""
