"""Fits a small stochastic machine to a player's observed matches.

The model is an input-output hidden Markov model, fitted by expectation-maximization. It approximates a player's
counter by a random walk over a few states.
"""

from typing import NamedTuple, Self

import numpy as np

from gameopt import Array
from gameopt.games import Machine

from .baum_welch_kernel import STATE_COUNT, compute_expected_counts

RESTART_ITERATIONS = 40
"""The iterations from a random initialization."""
RESTART_SAMPLE_ROUNDS = 6000
REFINEMENT_ITERATIONS = 12
"""The iterations from the better of that restart and the previous model."""
REFINEMENT_SAMPLE_ROUNDS = 40_000
MIN_PROBABILITY = 0.005
"""Less probable transitions are pruned, because each takes as long to score as a probable one."""
STATES_PER_LEVEL = 4
LEVEL_DECAY = 1.5
STATE_PSEUDOCOUNT = 1e-4
EMISSION_PSEUDOCOUNT = 1e-3
BACKOFF_WEIGHT = 0.01


def _normalize_rows(weights: Array) -> Array:
    return weights / weights.sum(axis=-1, keepdims=True)


def _prune_distribution(probabilities: Array) -> list[tuple[int, float]]:
    """Return the indices with at least `MIN_PROBABILITY`, each with its renormalized probability."""
    indices = np.flatnonzero(probabilities >= MIN_PROBABILITY)
    return list(zip(indices.tolist(), _normalize_rows(probabilities[indices]).tolist(), strict=True))


class HiddenMarkovModel(NamedTuple):
    """The parameters of the model, in the layout of `compute_expected_counts`."""

    start: Array
    emissions: Array
    transitions: Array

    @classmethod
    def sample_initial(cls, rng: np.random.Generator) -> Self:
        """Return a random model whose transitions favor states on nearby levels, which helps it to learn counters."""
        levels = np.arange(STATE_COUNT) // STATES_PER_LEVEL
        defection_probabilities = np.resize([0.05, 0.95], STATE_COUNT)
        locality_weights = np.exp(-LEVEL_DECAY * np.abs(levels[:, None] - levels))
        transitions = rng.random((4, STATE_COUNT, STATE_COUNT)) ** 3 * locality_weights
        start = np.full(STATE_COUNT, 1 / STATE_COUNT)
        return cls(
            start, np.stack([1 - defection_probabilities, defection_probabilities]), _normalize_rows(transitions)
        )

    def compute_log_likelihood(self, events: Array) -> float:
        """Return the log-likelihood of the intended moves in `events`."""
        return compute_expected_counts(events, *self)[0]

    def run_em_step(self, events: Array) -> Self:
        """Return the model after one iteration on `events`.

        Pseudocounts keep all probabilities positive. For unobserved moves, a state backs off to its pooled transitions.
        """
        _, start_counts, emission_counts, transition_counts = compute_expected_counts(events, *self)
        emission_counts = emission_counts + EMISSION_PSEUDOCOUNT
        transition_counts = transition_counts + STATE_PSEUDOCOUNT
        transition_counts += BACKOFF_WEIGHT * _normalize_rows(transition_counts.sum(axis=0))
        return self._replace(
            start=_normalize_rows(start_counts + STATE_PSEUDOCOUNT),
            emissions=emission_counts / emission_counts.sum(axis=0),
            transitions=_normalize_rows(transition_counts),
        )

    def to_machine(self) -> Machine:
        """Return the model as a machine, without the transitions and moves below `MIN_PROBABILITY`."""
        defection_probabilities = [dict(_prune_distribution(moves)).get(1, 0.0) for moves in self.emissions.T]
        branches = list(map(_prune_distribution, self.transitions.swapaxes(0, 1).reshape(-1, STATE_COUNT)))
        return Machine.from_branches(_prune_distribution(self.start), defection_probabilities, branches)


def fit_hmm(events: Array, previous_model: HiddenMarkovModel | None, rng: np.random.Generator) -> HiddenMarkovModel:
    """Fit a model to `events`, of shape (matches, rounds).

    A random restart is compared with `previous_model`, because either may be in a local optimum.
    """

    def sample_matches(total_rounds: int) -> Array:
        return events[rng.permutation(len(events))[: max(2, total_rounds // events.shape[1])]]

    model = HiddenMarkovModel.sample_initial(rng)
    for _ in range(RESTART_ITERATIONS):
        model = model.run_em_step(sample_matches(RESTART_SAMPLE_ROUNDS))
    if previous_model:
        sample = sample_matches(REFINEMENT_SAMPLE_ROUNDS)
        candidates = [model.run_em_step(sample), previous_model.run_em_step(sample)]
        model = max(candidates, key=lambda candidate: candidate.compute_log_likelihood(sample))
    for _ in range(REFINEMENT_ITERATIONS):
        model = model.run_em_step(sample_matches(REFINEMENT_SAMPLE_ROUNDS))
    return model
