"""Mixed strategies of a normal-form game, with regret as the objective."""

from .problem import Nash

__all__ = ["Nash"]
