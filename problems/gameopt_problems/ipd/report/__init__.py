"""The game's report sections."""
