"""Scale-invariant costs, for searches that compare one objective with another."""

import numpy as np

from gameopt.core.typing import Array

from .base import Feedback

MAX_COST = 1e300


class CostNormalizer:
    """Scales each cost by its range in the first batch in which it varies. Until then the cost is 0."""

    def __init__(self) -> None:
        self._scales: Array | None = None
        self._has_all_scales = False

    def normalize_costs(self, feedback: Feedback) -> Feedback:
        """Return `feedback` with costs that do not depend on the units of the game's scores."""
        costs = feedback.costs
        if self._scales is None:
            self._origin = np.where(np.ptp(costs, axis=0) > 0, 0, costs[0])
            self._scales = np.ones(costs.shape[1])
            self._has_scale = np.zeros(costs.shape[1], dtype=bool)
        if not self._has_all_scales:
            cost_ranges = np.ptp(costs, axis=0)
            cost_ranges = np.where(cost_ranges > 0, cost_ranges, np.abs(costs[0] - self._origin))
            _, exponents = np.frexp(cost_ranges)  # Division by a power of two is exact.
            self._scales = np.where(self._has_scale, self._scales, np.ldexp(1.0, exponents - 1))
            self._has_scale |= cost_ranges > 0
            self._has_all_scales = bool(self._has_scale.all())
        with np.errstate(over="ignore"):
            costs = (costs - self._origin) / self._scales
        return feedback._replace(costs=np.minimum(np.maximum(costs, -MAX_COST), MAX_COST))
