"""The result of a run. It holds only data, so it can be stored and loaded without the problem's code."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from . import display
from .errors import GameoptError
from .fronts.pareto import front_rows
from .objectives import Objective, get_cost_signs, get_objective_index
from .problem import EvaluationMode, Problem, get_origin
from .redaction import redact_value
from .spaces import Space
from .typing import Array

# Values of `Result.stop_reason`, which is stored.
BUDGET_EXHAUSTED = "budget spent"
INTERRUPTED = "interrupted"

_RUN_KEY_BYTES = 10


@dataclass(frozen=True)
class ProblemRecord:
    """The metadata of a problem that is stored with its results."""

    name: str
    version: int
    options: dict[str, Any]
    kind: EvaluationMode
    space: Space
    objectives: tuple[Objective, ...]
    reference_point: tuple[float, ...] | None
    gene_labels: tuple[str, ...]
    origin: str = ""
    """The qualified name of the problem's class, which distinguishes problems of the same name. Format 1 has none."""
    noisy: bool = False
    default_measure: str = ""

    @property
    def coevolving(self) -> bool:
        """Whether the genomes play each other."""
        return self.kind == "relative"

    @classmethod
    def from_problem(cls, problem: Problem) -> Self:
        """Create the record of `problem`, with the paths in its options redacted."""
        return cls(
            name=problem.name,
            version=problem.version,
            options=redact_value(problem.options),
            kind=problem.kind,
            space=problem.space,
            objectives=tuple(problem.objectives),
            reference_point=None if problem.reference_point is None else tuple(map(float, problem.reference_point)),
            gene_labels=tuple(problem.gene_labels()),
            origin=get_origin(problem),
            noisy=problem.noisy,
            default_measure=problem.default_measure,
        )


@dataclass(frozen=True)
class History:
    """One row per generation. `best` and `mean` aggregate the genomes that were scored in that generation."""

    evaluations: Array
    seconds: Array
    best: Array
    mean: Array


@dataclass(frozen=True)
class Trace:
    """Rows of scores `F`, and the evaluation count at which each was recorded."""

    evaluations: Array
    F: Array


@dataclass(frozen=True)
class Recommendation:
    """Genomes selected on noisy scores, with the means of new samples that are independent of the selection."""

    X: Array
    F: Array
    standard_errors: Array


@dataclass(frozen=True)
class ScoredGenomes:
    """Genomes and their scores."""

    X: Array
    F: Array


@dataclass(frozen=True)
class VerificationSample:
    """A sample of a run's genomes with the game's outputs. Re-evaluating them verifies a stored result."""

    genomes: tuple[Array, ...]
    """One batch for each population."""
    values: tuple[Array, ...]
    """Their scores, constraint violations and, after coevolution, scores on the reference problem."""


class Mixture(NamedTuple):
    """A mixed strategy: before each match, one of the genomes is sampled according to its weight."""

    X: Array
    """The genomes, one per row."""
    weights: Array
    """The probability of each genome."""


@dataclass(frozen=True)
class Timeline:
    """A time series of mixtures. The rows with the same value in `evaluations` form one mixture."""

    evaluations: Array
    X: Array
    weights: Array

    @classmethod
    def from_mixtures(cls, mixtures: dict[int, Mixture]) -> Self:
        """Concatenate `mixtures`, whose keys are evaluation counts."""
        X, weights = zip(*mixtures.values(), strict=True)
        return cls(np.repeat(list(mixtures), list(map(len, X))), np.concatenate(X), np.concatenate(weights))

    def to_mixtures(self) -> dict[int, Mixture]:
        """Return the mixtures by evaluation count. This is the inverse of `from_mixtures`."""
        masks_by_evaluation_count = {
            evaluation_count: self.evaluations == evaluation_count
            for evaluation_count in np.unique(self.evaluations).tolist()
        }
        return {
            evaluation_count: Mixture(self.X[mask], self.weights[mask])
            for evaluation_count, mask in masks_by_evaluation_count.items()
        }


@dataclass(frozen=True)
class Coevolution:
    """The populations of a coevolving run."""

    X: Array
    """The last generation: its survivors and their offspring."""
    F: Array
    """The scores of `X` against each other."""
    feasible: Array
    snapshot_evaluations: Array
    snapshot_X: Array
    """Earlier populations. The rows with the same value in `snapshot_evaluations` form one population."""
    yardstick: ProblemRecord | None
    """The reference problem."""
    yardstick_F: Array | None
    """The scores of `X` on the reference problem: one sample each, if that problem is noisy."""
    recommendation: Recommendation | None = None
    """The blend of the hall of fame or, if the reference problem is noisy, the last population's front on it."""
    champions: Timeline | None = None
    """The best genome of each snapshot, by its scores in that generation. Format 1 has none."""
    strategies: Timeline | None = None
    """The run's mixed strategy in the first generation, the last, and some between: see `Result.mixture`."""


@dataclass(frozen=True, repr=False)
class Result:
    """The front of a run, its cost, and all the settings that reproduce it."""

    problem: ProblemRecord
    """A record of the problem: its `name`, `options`, `space`, `objectives` and `reference_point`."""
    optimizer: str
    """The optimizer's name."""
    optimizer_options: dict[str, Any]
    """The optimizer's options, including defaults."""
    seed: int
    """The seed that was passed or randomly drawn."""
    budget: int
    """The maximum number of evaluations."""
    evaluations: int
    """The number of genomes that were scored."""
    matches: int
    """The number of matches that were played."""
    seconds: float
    """The duration of the search."""
    stop_reason: str
    """The stopping criterion that ended the run, such as "target reached"."""
    X: Array
    """The genomes of the Pareto front, sorted from best to worst in the first objective."""
    F: Array
    """The scores of `X`, in the game's own units and signs."""
    first_F: Array
    """The scores of the first generation."""
    history: History
    """For each generation: `evaluations`, `seconds`, and the `best` and `mean` scores of its genomes."""
    trace: Trace
    """Each score that was nondominated when it was evaluated. After coevolution, it holds instead the scores of
    earlier populations against the fixed benchmark opponents.
    """
    standard_errors: Array | None = None
    """For a noisy problem, the standard error of each mean in `F`."""
    coevolution: Coevolution | None = None
    """After coevolution: the last generation's `X` and `F`, and earlier populations."""
    notes: tuple[str, ...] = ()
    """Events during the run, such as restarts."""
    versions: dict[str, str] = field(default_factory=dict)
    """The versions of gameopt and of the libraries that the run used."""
    measurements: dict[str, Array] = field(default_factory=dict)
    """The measurements that a study takes after the run, such as gene usage."""
    checkpoints: Trace | None = None
    """For a noisy problem: independent scores of the genomes that the run would have returned at earlier times."""
    inputs: dict[str, str] = field(default_factory=dict)
    """In a stored run, a hash of each file that the game read through Python."""
    population: ScoredGenomes | None = None
    """The last population's `X` and `F`. For a noisy problem it is the last offspring, which has no selection bias.
    Results stored by version 0.1 have none.
    """
    by_role: dict[str, "Result"] = field(default_factory=dict)
    """In a game with roles, the result of each role. The other attributes are the first role's, with the total cost."""
    source: Problem | None = field(default=None, compare=False)
    """The problem object. A result that was loaded from disk has none."""
    initial: tuple[Array, ...] = ()
    """The genomes that were passed as `initial`, with one array for each population."""
    uses_surrogate: bool = False
    """Whether the search ran on a surrogate, returned by `stand_in`."""
    run_key: str = field(default_factory=lambda: os.urandom(_RUN_KEY_BYTES).hex(), compare=False)
    """The identifier of this execution. Repeating or extending the run gives another key."""
    verification_sample: VerificationSample | None = None
    """In a stored run, the scores that are computed again before the run is reused."""

    @property
    def objectives(self) -> tuple[Objective, ...]:
        """The name and direction of each column of `F`."""
        return self.problem.objectives

    @property
    def genomes(self) -> list[str]:
        """The front's genomes as text."""
        return [self.problem.space.format_in_full(genome) for genome in self.X]

    def table(self) -> dict[str, list[Any]]:
        """Tabulate the front, with the columns of front.csv.

        Returns:
            A list of values for each column name, as `pandas.DataFrame` and `polars.DataFrame` accept it.

        Example:
            >>> list(gameopt.optimize("ipd", "random", budget=200, seed=1).table())
            ['genome', 'own', 'opponent']
        """
        text_format = self.problem.space.text_format
        gene_names = text_format.get_column_names(self.problem.gene_labels)
        gene_rows = [text_format.format_cells(genome) for genome in self.X]
        columns_by_name = {name: [row[index] for row in gene_rows] for index, name in enumerate(gene_names)}
        objective_names = [objective.name for objective in self.objectives]
        for name, scores in zip(objective_names, self.F.T.tolist(), strict=True):
            columns_by_name[f"score_{name}" if name in gene_names else name] = scores
        if self.standard_errors is not None:
            columns_by_name |= zip(
                [f"{name}_standard_error" for name in objective_names], self.standard_errors.T.tolist(), strict=True
            )
        return columns_by_name

    def best(self, objective: str | None = None) -> tuple[Array, Array]:
        """Return the genome of the front that is best in `objective`.

        Args:
            objective: The objective's name. Default: the first objective.

        Returns:
            The genome and its scores.

        Raises:
            GameoptError: If `objective` is unknown, or if the run found no feasible genome.
        """
        if not len(self.X):
            raise GameoptError(f"The run found no feasible genome. X is empty after evaluations={self.evaluations}.")
        objective_index = get_objective_index(self.objectives, objective)
        best_index = (self.F * get_cost_signs(self.objectives))[:, objective_index].argmin()
        return self.X[best_index], self.F[best_index]

    def comparable_front(self) -> tuple[Array, Array]:
        """Return the front by which runs are compared.

        Returns:
            `X` and `F` or, after coevolution, the genomes and scores of the front against the fixed benchmark
            opponents.
        """
        coevolution = self.coevolution
        if coevolution is None or coevolution.yardstick is None or coevolution.yardstick_F is None:
            return self.X, self.F
        if coevolution.recommendation:
            return coevolution.recommendation.X, coevolution.recommendation.F
        if self.noisy:  # Format 1 has one sample per genome, and selecting on that sample would bias it.
            front_indices = np.flatnonzero((coevolution.X[:, None] == self.X[:1]).all(axis=2).any(axis=1))[:1]
        else:
            feasible_indices = np.flatnonzero(coevolution.feasible)
            front_indices = feasible_indices[
                front_rows(coevolution.yardstick_F[feasible_indices], coevolution.yardstick.objectives)
            ]
        return coevolution.X[front_indices], coevolution.yardstick_F[front_indices]

    @property
    def mixture(self) -> Mixture:
        """The mixed strategy of a coevolving run: its weighted hall of fame, or else its last champion."""
        if not (self.coevolution and self.coevolution.strategies):
            return Mixture(self.X[:1], np.ones(len(self.X[:1])))
        return self.coevolution.strategies.to_mixtures()[self.evaluations]

    def profiles(self, timeline: str = "strategies") -> dict[int, list[Mixture]]:
        """Return the strategy profiles that a coevolving run recorded over time.

        Args:
            timeline: "strategies" for the run's mixed strategies, or "champions" for its best genomes.

        Returns:
            By evaluation count, one `Mixture` for each population. It is empty if the run recorded none.
        """
        timelines = [getattr(result.coevolution, timeline, None) for result in self.by_role.values() or [self]]
        role_mixtures = [role_timeline.to_mixtures() for role_timeline in timelines if role_timeline]
        if not role_mixtures:
            return {}
        return {
            evaluation_count: [mixtures[evaluation_count] for mixtures in role_mixtures]
            for evaluation_count in role_mixtures[0]
        }

    @property
    def judged_on(self) -> ProblemRecord:
        """The problem on which the scores of `comparable_front` were computed."""
        return (self.coevolution and self.coevolution.yardstick) or self.problem

    @property
    def noisy(self) -> bool:
        """Whether the scores on `judged_on` are stochastic."""
        return self.judged_on.noisy

    def anytime_trace(self) -> Trace:
        """Return the scores that measure the run's anytime performance.

        Returns:
            The scores `F`, with the count of `evaluations` for each row. No score comes from the sample that selected
            its genome.
        """
        if not self.noisy:
            return self.trace
        _, final_F = self.comparable_front()
        checkpoints = self.checkpoints or Trace(self.trace.evaluations[:0], self.trace.F[:0])
        is_earlier = checkpoints.evaluations < self.evaluations
        evaluation_counts = np.append(checkpoints.evaluations[is_earlier], np.full(len(final_F), self.evaluations))
        return Trace(evaluation_counts, np.vstack([checkpoints.F[is_earlier], final_F]))

    def drop_snapshots(self) -> Self:
        """Return a copy without `coevolution.snapshot_X`, which takes too much memory in a study of many runs."""
        coevolution = self.coevolution and replace(self.coevolution, snapshot_X=self.coevolution.snapshot_X[:0].copy())
        results_by_role = {role: result.drop_snapshots() for role, result in self.by_role.items()}
        return replace(self, coevolution=coevolution, by_role=results_by_role)

    def split_by_snapshot(self, rows: Array) -> tuple[Array, list[Array]]:
        """Split `rows`, which align with `coevolution.snapshot_X`. Return each snapshot's generation and its rows."""
        if self.coevolution is None:
            raise GameoptError(f"Only a coevolving run has snapshots, but {self.problem.name} is {self.problem.kind}.")
        evaluation_counts, start_indices = np.unique(self.coevolution.snapshot_evaluations, return_index=True)
        return np.searchsorted(self.history.evaluations, evaluation_counts) + 1, np.split(rows, start_indices[1:])

    def _repr_html_(self) -> str | None:
        """Render the summary and the front, for a notebook."""
        return display.html_renderer(self) if display.html_renderer else None

    def __repr__(self) -> str:
        return (
            f"<Result of {self.optimizer} on {self.problem.name}: {len(self.X)} on the front "
            f"after {self.evaluations:,} evaluations ({self.stop_reason})>"
        )
