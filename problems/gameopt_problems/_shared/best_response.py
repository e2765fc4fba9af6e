"""The value of a best response in a repeated game, which is exact or an upper bound."""

from typing import NamedTuple

RELATIVE_TOLERANCE = 1e-12


class Reply(NamedTuple):
    """The payoff of a best response, or its gain over a baseline."""

    payoff: float
    exact: bool
    """If false, `payoff` is an upper bound, computed with information that the responder cannot observe."""

    def compute_gain(self, baseline_payoff: float, payoff_scale: float) -> Reply:
        """Subtract `baseline_payoff`. A rounding error relative to `payoff_scale` becomes 0, so that equilibria tie."""
        gain = float(self.payoff - baseline_payoff)
        return Reply(gain if abs(gain) > RELATIVE_TOLERANCE * payoff_scale else 0.0, self.exact)

    def describe_exploitability(self, unit: str) -> str:
        """Return a sentence that reports `payoff` as a gain per `unit`, such as "round"."""
        gain_text = f"exactly {self.payoff:.4g}" if self.exact else f"at most {self.payoff:.4g}"
        return f"Exploitability: a best reply to the run's strategy gains {gain_text} per {unit}."
