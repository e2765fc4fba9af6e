"""The contract between games and optimizers: problems, spaces, objectives, evaluation and results."""
