"""The fixed opponents that are scored exactly, against which all analyses are computed."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast, override

import numpy as np

from gameopt import Array, GameoptError
from gameopt.toolkit import get_reference_problem, resolve_capabilities

from .objectives import OBJECTIVES, requires_self_play
from .problem import IPD
from .scoring.scorer import Scorer
from .strategies.rule_sets import create_rule_set

if TYPE_CHECKING:
    from .scoring.dispatch import KernelDispatcher

SECONDS_PER_SELF_PLAY_STEP = 4e-8
SECONDS_PER_GENE = 5e-9


@dataclass(frozen=True, eq=False)
class _MachineScorer(Scorer):
    """A scorer for only the machine opponents of `parent`."""

    parent: Scorer

    @override
    @cached_property
    def dispatcher(self) -> "KernelDispatcher":
        """The parent's dispatcher, which has the same machines and is expensive to build."""
        return self.parent.dispatcher


def _create_machine_scorer(scorer: Scorer, objective_names: list[str]) -> Scorer:
    """Return a scorer of `objective_names` without the opponents that Axelrod simulates."""
    opponents = scorer.field
    machine_count = len(opponents.machines)
    machine_opponents = opponents._replace(
        names=opponents.names[:machine_count], players=[], weights=opponents.weights[:machine_count]
    )
    return _MachineScorer(machine_opponents, scorer.match, scorer.encoding, objective_names, scorer.moran_size, scorer)


class ExactField:
    """The exactly scored opponents of a problem, or classic16 if it has none.

    Args:
        problem: The problem. If it coevolves, the opponents are those of its reference problem.

    Raises:
        GameoptError: If `problem` is a subclass that replaces the scoring.
    """

    name: str
    """The name of the opponents in report text."""
    note: str
    """A sentence on the excluded opponents, or an empty string."""
    objective_names: list[str]
    """The columns of all scores: own, opponent, and then the problem's other objectives except size."""
    preserved_columns: list[int]
    """The columns that a reduction must preserve: own and the problem's objectives."""

    def __init__(self, problem: IPD) -> None:
        if resolve_capabilities(problem).replaces_scoring:
            raise GameoptError(f"This analysis uses ipd's own scoring, but problem={problem.name} replaces it.")
        reference_problem = cast(IPD, get_reference_problem(problem) or problem)
        exact_opponent_count = len(reference_problem.roster.machines)
        opponent_count = len(reference_problem.roster.names)
        self.name = reference_problem.opponent_set_label
        self.note = ""
        if not exact_opponent_count:
            reference_problem = reference_problem.with_options(opponents="classic16", test_share=0, side="training")
            self.name = "classic16"
            self.note = "No opponent of the field is scored exactly, so this analysis is against classic16 instead."
        elif exact_opponent_count < opponent_count:
            self.name = "the exactly scored part of the field"
            self.note = (
                f"This analysis is against the {exact_opponent_count:,} of the {opponent_count:,} opponents that are "
                "scored exactly. It leaves out those that Axelrod plays, so its scores differ from those against the "
                "whole field."
            )
        elif self.name != "classic16" and not problem.coevolving:
            self.name = "the field"
        optimized_names = reference_problem.scored_objectives
        self.objective_names = [name for name in dict.fromkeys(["own", "opponent", *optimized_names]) if name != "size"]
        self.preserved_columns = [
            column for column, name in enumerate(self.objective_names) if name in ("own", *optimized_names)
        ]
        self.scorer = _create_machine_scorer(reference_problem.scorer, self.objective_names)
        self.encoding = self.scorer.encoding
        self.match = self.scorer.match
        self.opponents = self.scorer.field
        self.rule_set = create_rule_set(self.encoding)
        self.has_self_play = requires_self_play(self.objective_names)

    @property
    def preserved_names(self) -> list[str]:
        """The objective names of `preserved_columns`."""
        return [self.objective_names[column] for column in self.preserved_columns]

    @property
    def score_ranges(self) -> Array:
        """For each preserved objective, the range of a match's total score, or 1 for a probability."""
        total_range = self.match.round_weights.sum() * np.ptp(self.match.payoffs) or 1
        return np.array([1 if name == "fixation" else total_range for name in self.preserved_names], float)

    @property
    def seconds_per_genome(self) -> float:
        """The estimated time to score one genome."""
        space = self.encoding.space
        steps_per_round = 1 if space.whole and not self.match.noise else self.rule_set.self_play_steps
        self_play_seconds = SECONDS_PER_SELF_PLAY_STEP * self.match.horizon * steps_per_round
        opponent_seconds = self.scorer.dispatcher.seconds_per_genome
        return opponent_seconds + self.has_self_play * self_play_seconds + SECONDS_PER_GENE * space.n_var

    def compute_scores(self, X: Array) -> Array:
        """Return the scores of `X`, with a column for each of `objective_names`."""
        return self.scorer.compute_scores(X)

    def compute_usage(self, X: Array) -> Array:
        """Return each gene's expected lookup count, summed over the opponents and, if it is scored, self-play."""
        return np.asarray(self.scorer.score_in_detail(X).usage)

    def compute_outcomes(self, X: Array) -> Array:
        """Return the expected counts of R, T, S and P, of shape (len(X), opponents, 4)."""
        return self.scorer.dispatcher.play_matches(X, outcomes=True).outcomes

    def compute_losses(self, original_scores: Array, new_scores: Array) -> Array:
        """Return the loss from `original_scores` to `new_scores` in each preserved objective, positive if worse."""
        signs = np.array([1 if OBJECTIVES[name].maximized else -1 for name in self.preserved_names])
        return (original_scores - new_scores)[..., self.preserved_columns] * signs + 0.0  # Adding 0.0 normalizes -0.0.
