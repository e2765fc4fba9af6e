"""A strategy's survival under the replicator dynamics, and its stability against invasion by each opponent."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.integrate import LSODA

from gameopt import Array
from gameopt_problems.ipd.match_settings import RELATIVE_TOLERANCE

from .tournament import Tournament

END_TIME = 1e9
"""For payoffs normalized to the range 1. The step size grows near a rest point, so few steps reach this time."""
MAX_SOLVER_STEPS = 1000
SOLVER_TOLERANCE = 1e-7
MAX_GROWTH_AT_REST = 1e-11
"""Over `END_TIME`, this growth rate changes a population fraction by 1%."""
EIGENVALUE_TOLERANCE = 1e-7
MIN_SURVIVING_FRACTION = 0.01
MAX_EXTINCT_FRACTION = 1e-6


class Survival(StrEnum):
    """Whether a strategy has at least `MIN_SURVIVING_FRACTION` at rest. The values appear in ecology.csv."""

    YES = "yes"
    NO = "no"
    UNDECIDED = "undecided"


class InvasionResult(NamedTuple):
    """The population dynamics of one strategy with the fixed opponents."""

    final_fraction: float | None
    """Its fraction at the stable rest point reached from the uniform population, or None if none was reached."""
    invaders: list[str]
    """The opponents that grow when they are rare in a population of the strategy."""
    neutral_opponents: list[str]
    """The opponents that can enter that population by neutral drift."""

    @property
    def survival(self) -> Survival:
        """The classification of `final_fraction`."""
        if self.final_fraction is None:
            return Survival.UNDECIDED
        return Survival.YES if self.final_fraction >= MIN_SURVIVING_FRACTION else Survival.NO


def _compute_softmax(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def _is_stable_rest_point(payoffs: Array, fractions: Array) -> bool:
    """Return whether `fractions` is stationary, no extinct strategy can invade, and no small perturbation grows."""
    fitness = payoffs @ fractions
    growth_rates = fitness - fractions @ fitness
    is_present = fractions > MAX_EXTINCT_FRACTION
    if (
        np.abs(growth_rates[is_present]).max() > MAX_GROWTH_AT_REST
        or (growth_rates[~is_present] > MAX_GROWTH_AT_REST).any()
    ):
        return False
    A = payoffs[np.ix_(is_present, is_present)]
    x = fractions[is_present]
    jacobian = x[:, None] * (A - x @ A - A @ x + x @ A @ x)
    return bool(np.linalg.eigvals(jacobian).real.max() <= EIGENVALUE_TOLERANCE)


def find_rest_point(payoffs: Array) -> Array | None:
    """Integrate the replicator dynamics of `payoffs` from the uniform population.

    Return the final fractions, or None unless they are a stable rest point reached within `MAX_SOLVER_STEPS`.
    """
    if np.ptp(payoffs) <= RELATIVE_TOLERANCE * np.abs(payoffs).max():  # Normalizing would amplify rounding errors.
        return np.full(len(payoffs), 1 / len(payoffs))
    payoffs = (payoffs - payoffs.min()) / np.ptp(payoffs)

    def compute_growth(_time: float, log_weights: Array) -> Array:
        fractions = _compute_softmax(log_weights)
        fitness = payoffs @ fractions
        return fitness - fractions @ fitness

    def compute_jacobian(_time: float, log_weights: Array) -> Array:
        fractions = _compute_softmax(log_weights)
        fitness = payoffs @ fractions
        return (payoffs - fitness[:, None] - fractions @ payoffs - fitness + 2 * fractions @ fitness) * fractions

    # In log space a tiny fraction does not underflow, so its strategy can recover.
    initial_log_weights = np.zeros(len(payoffs))
    solver = LSODA(
        compute_growth,
        0,
        initial_log_weights,
        END_TIME,
        rtol=SOLVER_TOLERANCE,
        atol=SOLVER_TOLERANCE,
        jac=compute_jacobian,
    )
    for _ in range(MAX_SOLVER_STEPS):
        if solver.status == "running":
            solver.step()
    fractions = _compute_softmax(solver.y)
    return fractions if solver.status == "finished" and _is_stable_rest_point(payoffs, fractions) else None


def analyze_invasion(tournament: Tournament) -> InvasionResult:
    """Return the survival and the invaders of the first player of `tournament`, among its other players."""
    payoffs = tournament.payoffs
    opponent_names = np.array(tournament.names[1:])
    fractions = find_rest_point(payoffs)
    # Maynard Smith's two conditions: the mutant's advantage against the resident, and then against the mutant.
    advantages = np.array([payoffs[1:, 0] - payoffs[0, 0], payoffs.diagonal()[1:] - payoffs[0, 1:]])
    is_significant = np.abs(advantages) > RELATIVE_TOLERANCE * np.abs(payoffs).max()
    signs_against_resident, signs_against_mutant = np.sign(advantages) * is_significant
    signs = np.where(signs_against_resident, signs_against_resident, signs_against_mutant)
    return InvasionResult(
        final_fraction=None if fractions is None else float(fractions[0]),
        invaders=opponent_names[signs > 0].tolist(),
        neutral_opponents=opponent_names[signs == 0].tolist(),
    )
