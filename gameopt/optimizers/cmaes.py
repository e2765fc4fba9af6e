"""CMA-ES with restarts (Hansen and Ostermeier, 2001; Auger and Hansen, 2005), from pycma."""

import math
import warnings
from collections import Counter
from typing import Annotated, override

import numpy as np
from pydantic import Field

from gameopt.adapters.deap.toolbox import penalize_infeasible
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.parallel.blas import limit_blas_threads

from .base import MAX_POPULATION, Feedback, StepSize
from .global_rng import IsolatedRandomState
from .single_objective import SingleObjective

with warnings.catch_warnings(action="ignore"):
    import cma

MAX_GENE_COUNT = 5_000
"""The maximum `n_var`, because the covariance matrix has `n_var**2` entries."""
MIN_OPPONENT_COUNT = 4
NEW_OPPONENTS_PER_GENERATION = 2
RELATIVE_TOLERANCE = 1e-11
"""pycma's `tolfun`, as a fraction of the best cost, or of the improvement since the restart if that is smaller."""


class CMAES(SingleObjective):
    """CMA-ES with restarts, from pycma."""

    pop_size: Annotated[
        int | None,
        Field(ge=4, le=MAX_POPULATION, description="Samples per generation. Default: pycma's default for n_var."),
    ] = None
    sigma: StepSize = 0.3
    growth: Annotated[
        float | None,
        Field(ge=1, le=10, description="The factor on pop_size at each restart. Default: 2, or 1 if coevolving."),
    ] = None

    version = 2

    @override
    def defaults(self, problem: Problem) -> dict[str, object]:
        log_n_var = math.log(problem.n_var)
        return super().defaults(problem) | {
            "pop_size": 6 + int(6 * log_n_var) if problem.space.whole else 4 + int(3 * log_n_var),  # pycma's formulas.
            "growth": 1.0 if problem.coevolving else 2.0,
        }

    @override
    def refusal(self, problem: Problem) -> str | None:
        if problem.n_var > MAX_GENE_COUNT:
            return f"its covariance matrix supports at most {MAX_GENE_COUNT:,} genes, got n_var={problem.n_var}"
        return super().refusal(problem)

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        self._space = problem.space
        self._rng = rng
        self._random_state = IsolatedRandomState(rng)
        self._restart_counts: Counter[str] = Counter()
        self._is_coevolving = problem.coevolving
        self._uses_integer_variables = problem.space.whole and problem.space.has_equal_bins
        # The samples and the opponents together have the problem's default population size.
        remaining_population_size = problem.default_pop_size - (self.pop_size or 0)
        self._opponent_count = max(remaining_population_size, problem.min_rows, MIN_OPPONENT_COUNT)
        self._opponents = problem.space.check([])
        self._start_strategy(self.pop_size or 0, self.first_population(problem, 1, rng))

    def _start_strategy(self, sample_count: int, X: Array) -> None:
        """Create pycma's strategy, with `sample_count` samples per generation around the single genome in `X`."""
        cma_options: dict[str, object] = {
            "popsize": sample_count,
            "seed": np.nan,
            "randn": lambda *shape: self._rng.standard_normal(shape),
            "maxiter": np.inf,
            "tolupsigma": np.inf,
            "verbose": -9,
            "verb_log": 0,
            "signals_filename": "",
        }
        space = self._space
        # The default step size rule assumes a fixed landscape. TPA compares within a generation, but needs two genes.
        if self._is_coevolving and space.n_var > 1:
            cma_options["AdaptSigma"] = cma.sigma_adaptation.CMAAdaptSigmaTPA
        if self._uses_integer_variables:  # pycma bounds their step sizes from below, which requires unscaled genes.
            self._value_counts = space.high - space.low + 1
            mean = X[0] - space.low
            cma_options |= {"integer_variables": list(range(space.n_var)), "CMA_stds": self._value_counts.copy()}
        else:
            mean = space.scale_from_start_box(space.to_unit(X, self._rng))[0]
        self._initial_cost: float | None = None
        # pycma divides by 0 for a single integer gene.
        with self._random_state, limit_blas_threads(), np.errstate(divide="ignore"):
            self._strategy = cma.CMAEvolutionStrategy(mean, self.sigma, cma_options)

    @override
    def ask(self) -> Array:
        with self._random_state, limit_blas_threads():
            self._samples = self._strategy.ask()
        samples = np.array(self._samples)
        if self._uses_integer_variables:
            points = (samples + 0.5) / self._value_counts
        else:
            points = self._space.scale_to_start_box(samples)
        self._X = self._space.from_unit(np.abs((points + 1) % 2 - 1))  # Reflect at the bounds of the unit cube.
        return self._X

    @override
    def survivors(self) -> Array | None:
        return self._opponents if len(self._opponents) else None

    @override
    def rescore(self, feedback: Feedback) -> None:
        """Ignore `feedback`, because the survivors serve only as opponents."""

    @override
    def tell(self, feedback: Feedback) -> None:
        costs = penalize_infeasible(feedback.costs, feedback.violation)[:, 0]
        if not self._uses_integer_variables:  # pycma has no tolerance for integer variables.
            self._update_tolerance(costs)
        with self._random_state, limit_blas_threads(), warnings.catch_warnings(action="ignore"):
            self._strategy.tell(self._samples, costs.tolist())
            stop_reasons = self._strategy.stop()
        if self._is_coevolving:
            # Opponents that change slowly, and without selection, prevent the mean from cycling.
            new_opponent_count = max(NEW_OPPONENTS_PER_GENERATION, self._opponent_count - len(self._opponents))
            self._opponents = np.vstack([self._X[:new_opponent_count], self._opponents])[: self._opponent_count]
        if stop_reasons:
            self._restart_counts[" and ".join(sorted(stop_reasons))] += 1
            sample_count = min(round(len(self._samples) * (self.growth or 1)), MAX_POPULATION)
            self._start_strategy(sample_count, self._space.initial(1, self._rng))

    def _update_tolerance(self, costs: Array) -> None:
        """Scale pycma's absolute tolerances to `costs`, so that restarts do not depend on the objective's unit."""
        if self._initial_cost is None:
            self._initial_cost = float(np.sort(costs)[len(costs) // 2])
        tolerance = RELATIVE_TOLERANCE * min(abs(costs.min()), abs(self._initial_cost - costs.min()))
        self._strategy.opts.update(tolfun=tolerance, tolfunhist=tolerance / 10)

    @override
    def notes(self) -> list[str]:
        return [f"restarts after {reason}: {restart_count}" for reason, restart_count in self._restart_counts.items()]
