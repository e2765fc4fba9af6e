"""Results directories: their index, result files, journals and run specifications."""
