"""The opponents of a coevolving search, across generations."""

from collections.abc import Sequence

import numpy as np

from gameopt.core.objectives import get_cost_signs
from gameopt.core.problem import Problem
from gameopt.core.randomness import RandomSource, Seed, SeedContext
from gameopt.core.result import Mixture
from gameopt.core.typing import Array

from .hall_of_fame import HallOfFame
from .problem import MatchProblem
from .roles import create_population_views


class OpponentPool:
    """Scores the populations of any coevolving problem, and maintains its hall of fame if it has one."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._game = problem if isinstance(problem, MatchProblem) else None
        self.population_views = create_population_views(problem)
        """The problem that each population's optimizer receives."""
        self._hall_weight = self._game.shares.get("hall", 0) if self._game else 0
        self.hall_of_fame = HallOfFame(self._game) if self._game and self._hall_weight else None

    def score_populations(
        self, populations: Sequence[Array], seed: Seed, with_usage: bool = False
    ) -> tuple[list[Array], Array | None]:
        """Return each population's scores, and the gene usage if `with_usage` is true and it is available."""
        problem = self._problem
        gene_usage = None
        seed = seed if isinstance(seed, RandomSource) else RandomSource(seed)
        if self.hall_of_fame and self._hall_weight == 1:
            scores = [np.zeros((len(X), problem.n_obj)) for X in populations]
        elif self._game and len(populations) > 1:
            populations_by_role = dict(zip(self._game.roles, populations, strict=True))
            scores = list(self._game.evaluate_roles(populations_by_role, seed).values())
        elif with_usage and not self._hall_weight:  # A gene unused within the population may matter against the hall.
            F, gene_usage, _ = problem.details(populations[0], seed)
            scores = [F]
        else:
            scores = [problem.evaluate(populations[0], seed)]
        if self.hall_of_fame:
            with SeedContext(problem, seed):
                for role, (X, F) in enumerate(zip(populations, scores, strict=True)):
                    hall_scores = self.hall_of_fame.score_genomes(self.population_views[role].space.check(X), role)
                    F += self._hall_weight * (hall_scores - F)
        return scores, gene_usage

    def count_matches(self, population_sizes: Sequence[int]) -> int:
        """Return the number of matches that `score_populations` plays for `population_sizes` with the current hall."""
        if not self.hall_of_fame:
            return self._problem.matches(*population_sizes)
        hall_match_count = sum(
            population_size * self.hall_of_fame.count_matches_per_genome(role)
            for role, population_size in enumerate(population_sizes)
        )
        return hall_match_count + (self._problem.matches(*population_sizes) if self._hall_weight < 1 else 0)

    def select_champion(self, X: Array, F: Array, violation: Array | None = None) -> Array:
        """Return the row of `X` with the highest payoff among those of minimum `violation`."""
        costs = -self._game.payoff(F) if self._game else F[:, 0] * get_cost_signs(self._problem.objectives)[0]
        return X[costs.argmin() if violation is None else np.lexsort([costs, violation])[0]]

    def add_champions(self, champions: Sequence[Array], seed: Seed) -> None:
        """Add `champions`, one genome per population, to `hall_of_fame` unless it is None."""
        if self.hall_of_fame is not None:
            with SeedContext(self._problem, seed):
                self.hall_of_fame.add_champions(champions)

    def get_mixtures(self, champions: Sequence[Array]) -> list[Mixture]:
        """Return each population's recommended strategy: the hall of fame's mixture, or else its row of `champions`."""
        if self.hall_of_fame:
            return self.hall_of_fame.get_mixtures()
        return [Mixture(champion[None], np.ones(1)) for champion in champions]

    def score_population(self, X: Array, seed: Seed = None) -> Array:
        """Return the scores of `X` in a problem with a single population."""
        return self.score_populations([X], seed)[0][0]

    def finish_generation(self, X: Array, F: Array, seed: Seed = None) -> None:
        """Add the champion of the single population `X`, whose scores are `F`, to the hall of fame."""
        if self.hall_of_fame is not None:
            self.add_champions([self.select_champion(X, F, self._problem.violation(X))], seed)
