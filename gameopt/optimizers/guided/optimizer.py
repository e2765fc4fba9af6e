"""A multi-objective search that uses a problem's gene usage, scores by opponent and proposed neighbors.

Several populations share each batch. The exploration population has a coarse grid: it finds new behaviors, and
restarts when it stagnates, because a search that has converged on one opening rarely finds another. The elite
population receives every scored genome, and refines the front. If the problem has scores by opponent, a lexicase
population retains the best responses to each. If it proposes neighbors, annealing chains optimize the first objective
with them. If gene usage cannot direct the search of discrete genes, the exploration population is a
`RankedPopulation`, and `DiscreteVariation` completes every child.

The rows of a batch are, in order: elite children, exploration children, lexicase children and annealing proposals.
"""

from typing import Annotated, override

import numpy as np
from pydantic import Field

from gameopt.core.problem import Problem
from gameopt.core.spaces.base import REAL_GENE
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, Optimizer, PopSize
from gameopt.optimizers.genome_history import SMALL_SPACE_SIZE, GenomeHistory
from gameopt.optimizers.normalization import CostNormalizer
from gameopt.parallel.jit import compile_in_background

from .annealing import ANNEALING_BATCH_SIZE, AnnealingChains
from .discrete_variation import DiscreteVariation
from .lexicase import LexicasePopulation
from .population import GridPopulation, compile_variation_kernel
from .ranked_population import RankedPopulation
from .state import PopulationParameters
from .variation import generate_children

EXPLORATION_PARAMETERS = PopulationParameters(cell_size=0.035, crossover_rate=0.2)
REAL_EXPLORATION_PARAMETERS = EXPLORATION_PARAMETERS._replace(cell_size=0.055, tradeoff_weight=0.3)
"""Real genes can spread along a poor front indefinitely, so exploration favors the knee."""
ELITE_PARAMETERS = PopulationParameters(cell_size=0.002, rare_gene_rate=0.3)
DISCRETE_EXPLORATION_PARAMETERS = PopulationParameters(cell_size=0.0, temperature=1.0, crossover_rate=0.8)
"""A `RankedPopulation` has no cells."""
DISCRETE_ELITE_PARAMETERS = PopulationParameters(cell_size=0.002, crossover_rate=0.3)

CAPACITY_FACTOR = 1.25
"""The capacity of a population, and the maximum number of children in a batch, as a multiple of `pop_size`."""
INITIAL_BATCH_FACTOR = 0.25
"""The initial batch size, as a multiple of `pop_size`."""
MIN_BATCH_SIZE = 4
INTEGER_BATCH_GROWTH = 1.04
"""The growth factor of the batch size per batch. Large batches cost less per genome."""
REAL_BATCH_GROWTH = 1.004
"""Below `INTEGER_BATCH_GROWTH`, because real genes need many generations to converge."""
MAX_CHILDREN_WITH_ANNEALING = 12
"""The populations' children per batch if there are annealing chains, which need many small steps."""

EARLY_ELITE_FRACTION = 0.03
"""The elite population's fraction of each batch, until exploration first restarts."""
LATE_ELITE_FRACTION = 0.4
DISCRETE_ELITE_FRACTION = 0.1
"""The elite population's fraction with `DiscreteVariation`."""
LEXICASE_FRACTION = 0.5
"""The lexicase population's fraction of the remaining children."""

MIN_IMPROVEMENT = 0.006
"""The smallest improvement on the front, as a fraction of its range, that counts as progress."""
DISCRETE_STAGNATION_FACTOR = 0.25
"""The factor on `patience` with `DiscreteVariation`, where any improvement of exploration counts as progress."""
MIN_DISCRETE_GENE_FRACTION = 0.5
"""With fewer discrete genes, the operators for real genes perform better than `DiscreteVariation`."""


class Guided(Optimizer):
    """An array-native search that directs mutation by gene usage."""

    pop_size: PopSize = None
    use_usage: Annotated[bool, Field(description="Whether to request gene usage from the problem.")] = True
    patience: Annotated[
        int, Field(ge=1, le=10**10, description="Evaluations per gene without progress before exploration restarts.")
    ] = 250

    version = 4
    compiles = True

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        assert self.pop_size
        # The game's kernels compile in this process at the same time.
        self._wait_for_compiler = compile_in_background(generate_children, compile_variation_kernel)
        self.wants_usage = self.use_usage
        self._problem = problem
        self._space = problem.space
        self._rng = rng
        self._normalizer = CostNormalizer()
        # On a coevolving problem, a second population would only change the first one's opponents.
        self._has_exploration = not problem.coevolving
        self._capacity = self.pop_size
        self._batch_size: float = self.pop_size
        if self._has_exploration:
            self._capacity = max(MIN_BATCH_SIZE, round(CAPACITY_FACTOR * self.pop_size))
            self._batch_size = max(MIN_BATCH_SIZE, round(INITIAL_BATCH_FACTOR * self.pop_size))
            if problem.proposes_neighbours:  # The elite population must have slots for an entire batch.
                self._capacity = max(self._capacity, MAX_CHILDREN_WITH_ANNEALING + ANNEALING_BATCH_SIZE)
        self._batch_growth = INTEGER_BATCH_GROWTH if self._space.whole else REAL_BATCH_GROWTH
        self._variation: DiscreteVariation | None = None
        self._history: GenomeHistory | None = None
        self._elite = self._create_grid_population(ELITE_PARAMETERS)
        self._exploration = self._create_exploration_population()
        self._lexicase: LexicasePopulation | None = None
        self._chains: AnnealingChains | None = None
        self._elite_child_count = 0
        self._lexicase_child_count = 0
        self._restart_count = 0
        self._stagnant_evaluations = 0
        self._is_exhausted = False
        self._has_switched = False
        self._X = self.first_population(problem, round(self._batch_size), rng)
        if problem.kind == "exact" and self._is_mostly_discrete():
            self._X = self._X[GenomeHistory(self._space).add_genomes(self._X)]

    def _is_mostly_discrete(self) -> bool:
        return bool((self._space.get_gene_types() != REAL_GENE).mean() >= MIN_DISCRETE_GENE_FRACTION)

    def _needs_discrete_variation(self, usage: Array | None) -> bool:
        """Return whether the drift of unused genes is too weak to vary the children, given the initial `usage`."""
        if not self._is_mostly_discrete():
            return False
        if usage is None or (usage >= ELITE_PARAMETERS.usage_threshold).all():
            return True
        return self._problem.has_constraints or self._space.size <= SMALL_SPACE_SIZE

    def _enable_discrete_variation(self) -> None:
        self._variation = DiscreteVariation(self._space, self._rng)
        self._elite = self._create_grid_population(DISCRETE_ELITE_PARAMETERS)
        self._exploration = self._create_exploration_population()
        self._batch_size = self._capacity  # Crossover in a small initial population converges prematurely.
        if self._problem.kind == "exact":
            self._history = GenomeHistory(self._space)
            self._history.add_genomes(self._X)

    def _create_grid_population(self, parameters: PopulationParameters) -> GridPopulation:
        return GridPopulation(self._space, parameters, self._capacity, self._problem.n_obj, self._rng)

    def _create_exploration_population(self) -> GridPopulation:
        if self._variation:
            n_obj = self._problem.n_obj
            return RankedPopulation(self._space, DISCRETE_EXPLORATION_PARAMETERS, self._capacity, n_obj, self._rng)
        parameters = EXPLORATION_PARAMETERS if self._space.whole else REAL_EXPLORATION_PARAMETERS
        return self._create_grid_population(parameters)

    def _get_elite_fraction(self) -> float:
        if not self._has_exploration:
            return 1
        if self._variation:
            return DISCRETE_ELITE_FRACTION
        return LATE_ELITE_FRACTION if self._restart_count else EARLY_ELITE_FRACTION

    def _create_children(self) -> Array:
        """Increase `_batch_size`, divide it among the populations, and return their children."""
        max_batch_size = MAX_CHILDREN_WITH_ANNEALING if self._chains else np.inf
        self._batch_size = min(self._batch_size * self._batch_growth, self._capacity, max_batch_size)
        elite_count = max(1, round(self._batch_size * self._get_elite_fraction()))
        lexicase_count = int((self._batch_size - elite_count) * LEXICASE_FRACTION) if self._lexicase else 0
        exploration_count = round(self._batch_size) - elite_count - lexicase_count
        self._elite_child_count = elite_count
        self._lexicase_child_count = lexicase_count
        if self._exploration.size >= max(1, exploration_count if self._variation else 0):
            child_batches = [self._exploration.create_children(exploration_count, self._variation)]
        else:
            child_batches = [self._space.initial(exploration_count, self._rng)]
        if self._lexicase:
            child_batches.append(self._lexicase.create_children(lexicase_count, self._variation))
        elite_children = self._elite.create_children(elite_count, self._variation)
        return self._space.nearest(np.concatenate([elite_children, *child_batches]))

    @override
    def ask(self) -> Array | None:
        if self._is_exhausted:
            return None
        if not self._elite.size:
            return self._X
        self._wait_for_compiler()
        self._X = self._create_children()
        if self._variation and self._history:
            self._X = self._variation.replace_duplicates(self._X, self._history)
            self._is_exhausted = len(self._X) < round(self._batch_size)
        if self._chains and not self._is_exhausted:
            neighbors = self._chains.propose_batch()
            if self._history:
                self._history.add_genomes(neighbors)
            self._X = np.concatenate([self._X, neighbors])
        return self._X.astype(self._space.dtype)

    @override
    def tell(self, feedback: Feedback) -> None:
        feedback = self._normalizer.normalize_costs(feedback)
        if not self._elite.size and self._needs_discrete_variation(feedback.usage):
            self._enable_discrete_variation()
        elite_improvement = self._elite.add_candidates(self._X, feedback)
        if not self._has_exploration or self._is_exhausted:
            return
        child_count = len(self._X) - (ANNEALING_BATCH_SIZE if self._chains else 0)
        if self._chains:
            self._chains.advance_chains(feedback.rows(slice(child_count, None)))
            self._chains.update_best_chain(self._X[:child_count], feedback.rows(slice(child_count)))
        elif self._problem.proposes_neighbours and not self._problem.noisy:
            self._chains = AnnealingChains(self._problem, self._X, feedback, self._rng)
        exploration_rows = slice(self._elite_child_count, child_count)
        self._update_exploration(self._X[exploration_rows], feedback.rows(exploration_rows), elite_improvement)

    def _update_exploration(self, X: Array, feedback: Feedback, elite_improvement: float) -> None:
        """Add `X` to the exploration and lexicase populations, and restart both at the stagnation limit."""
        self._exploration.add_candidates(X, feedback)
        if feedback.by_opponent is not None and feedback.by_opponent.shape[1] > 1:
            if not self._lexicase:
                self._lexicase = LexicasePopulation(self._space, self._capacity, feedback.by_opponent, self._rng)
            self._lexicase.add_candidates(X, feedback, first_child_row=len(X) - self._lexicase_child_count)
        if isinstance(self._exploration, RankedPopulation):
            has_improved = self._exploration.has_improved
        else:
            has_improved = elite_improvement > MIN_IMPROVEMENT
        self._stagnant_evaluations = 0 if has_improved else self._stagnant_evaluations + len(X)
        stagnation_limit = self.patience * self._space.n_var * (DISCRETE_STAGNATION_FACTOR if self._variation else 1)
        if self._stagnant_evaluations > stagnation_limit:
            self._exploration = self._create_exploration_population()
            self._lexicase = None
            self._restart_count += 1
            self._stagnant_evaluations = 0

    def _get_survivor_groups(self) -> list[GridPopulation | AnnealingChains]:
        """Return the groups whose genomes are survivors. Exploration needs new costs only after `switch_to`."""
        groups = self._elite, self._chains, *((self._exploration, self._lexicase) if self._has_switched else ())
        return [group for group in groups if group and len(group.get_genomes())]

    @override
    def survivors(self) -> Array | None:
        genomes = [group.get_genomes() for group in self._get_survivor_groups()]
        return np.concatenate(genomes).astype(self._space.dtype) if genomes else None

    @override
    def rescore(self, feedback: Feedback) -> None:
        feedback = self._normalizer.normalize_costs(feedback)
        start = 0
        for group in self._get_survivor_groups():
            stop = start + len(group.get_genomes())
            group.rescore(feedback.rows(slice(start, stop)))
            start = stop
        self._has_switched = False

    @override
    def switch_to(self, problem: Problem) -> bool:
        if type(problem) is not type(self._problem) or problem.proposes_neighbours != bool(self._chains):
            return False
        self._problem = problem
        self._has_switched = True
        # The run screens the latest children of a low-fidelity surrogate, so they must stay near its optimum.
        self._history = None
        self._is_exhausted = False
        if self._chains:
            self._chains.problem = problem
        return bool(self._elite.size)

    @override
    def notes(self) -> list[str]:
        return [f"restarts of the exploring archive: {self._restart_count}"] if self._restart_count else []
