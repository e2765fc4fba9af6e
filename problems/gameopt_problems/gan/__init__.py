"""The game between generators and discriminators, in one dimension."""

from .problem import GAN

__all__ = ["GAN"]
