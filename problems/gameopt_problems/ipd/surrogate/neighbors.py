"""Proposes mutations of an `fsm`, guided by its rules' advantages against a set of small machines."""

import numpy as np

from gameopt import Array, in_threads
from gameopt_problems._shared.simd import LANE_COUNT
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.opponents.opponent_set import OpponentSet
from gameopt_problems.ipd.scoring.layouts.transition_graph import build_transition_graph

from .advantage_kernel import AdvantageTables, accumulate_action_values

# Advantages only guide the search, so they are estimated from the first rounds and a strided sample of the later ones.
MAX_ROUNDS = 1000
FULLY_SAMPLED_ROUNDS = 16
SAMPLING_STRIDE = 7
# The remaining mutations are random.
GUIDED_FRACTION = 0.5
SPLIT_FRACTION = 0.25
TEMPERATURE = 0.006
"""An advantage of this fraction of the payoff range multiplies a mutation's probability by e."""
USAGE_OFFSET = 0.003
"""Damps the advantages of rules that have less than this fraction of all lookups."""
MIN_USAGE = 1e-12
SECONDS_PER_GENOME = 1e-3


def _build_tables(opponents: OpponentSet, match: MatchSettings, state_count: int, payoffs: Array) -> AdvantageTables:
    graph = build_transition_graph(opponents.machines, match.noise)
    # The graph has an additional state for a machine with a random start.
    state_counts = [len(machine.play) + (np.count_nonzero(machine.start) > 1) for machine in opponents.machines]
    state_offsets = np.cumsum([0, *state_counts])
    edge_sources = np.repeat(np.arange(state_offsets[-1]), np.diff(graph.first_edge))
    edge_weights = np.repeat(opponents.weights / opponents.weights.sum(), state_counts)[edge_sources]
    edge_rewards = edge_weights * graph.probability * payoffs[graph.outcome]
    rounds = np.arange(min(match.horizon, MAX_ROUNDS))
    strided_weights = (rounds % SAMPLING_STRIDE == 0) * SAMPLING_STRIDE
    return AdvantageTables(
        round_weights=match.round_weights[: len(rounds)],
        sample_weights=np.where(rounds < FULLY_SAMPLED_ROUNDS, 1.0, strided_weights) * (rounds > 0),
        noise=float(match.noise),
        graph=graph,
        state_offsets=state_offsets,
        rewards=np.bincount(2 * edge_sources + graph.outcome % 2, edge_rewards),
        blocks=tuple(range(0, state_count, LANE_COUNT)),
    )


class NeighborProposer:
    """Mutates genomes that are represented by their rules' choices, each `move * state_count + next state`."""

    def __init__(self, opponents: OpponentSet, match: MatchSettings, state_count: int, payoffs: Array) -> None:
        """Prepare the kernel's tables. `payoffs` is the maximized objective's value for each outcome."""
        self._tables = _build_tables(opponents, match, state_count, payoffs)
        self._state_count = state_count
        self._rule_count = 2 * state_count
        self._score_range = self._tables.round_weights.sum() * (np.ptp(payoffs) or 1)
        self._stride = len(self._tables.blocks) * LANE_COUNT
        self._padded_indices = (np.arange(state_count) + np.array([[0], [self._stride]])).ravel()

    def _decode_choices(self, X: Array) -> Array:
        return (X[:, : self._rule_count] * self._state_count + X[:, self._rule_count + 1 :]).astype(int)

    def compute_advantages(self, X: Array) -> tuple[Array, Array]:
        """Return the advantages, of shape (len(X), rules, choices), and each rule's fraction of the lookups.

        An advantage is the derivative of the score by the probability that the rule makes that choice instead.
        """
        choices = self._decode_choices(X)
        indices = self._padded_indices
        padded_size = 2 * self._stride
        padded_values = np.zeros((len(X), padded_size, padded_size))
        padded_usage = np.zeros((len(X), padded_size))
        padded_choices = np.zeros((len(X), padded_size), np.uint32)
        padded_choices[:, indices] = indices[choices]

        def process_rows(start: int, stop: int) -> None:
            for row in range(start, stop):
                opening = int(X[row, self._rule_count])
                accumulate_action_values(
                    padded_choices[row], opening, padded_values[row], padded_usage[row], self._tables
                )

        in_threads(process_rows, len(X), seconds_each=SECONDS_PER_GENOME)
        values = padded_values[:, indices][:, :, indices]
        usage = padded_usage[:, indices] + MIN_USAGE
        return values - np.take_along_axis(values, choices[..., None], 2), usage / usage.sum(axis=1, keepdims=True)

    def propose_neighbors(self, X: Array, mutant_count: int, rng: np.random.Generator) -> Array:
        """Return `mutant_count` mutants of each genome, of shape (len(X), mutant_count, n_var)."""
        rule_count = self._rule_count
        neighbors = np.repeat(X[:, None], mutant_count, axis=1)
        for mutants, choices, advantages, usage in zip(
            neighbors, self._decode_choices(X), *self.compute_advantages(X), strict=True
        ):
            logits = advantages / self._score_range / np.sqrt(usage[:, None] + USAGE_OFFSET) / TEMPERATURE
            logits[np.arange(rule_count), choices] = -np.inf
            mutated_choices, flipped_rows = self._mutate_choices(choices, logits, usage, mutant_count, rng)
            mutants[:, :rule_count], mutants[:, rule_count + 1 :] = divmod(mutated_choices, self._state_count)
            mutants[flipped_rows, rule_count] = 1 - mutants[flipped_rows, rule_count]
        return neighbors

    def _mutate_choices(
        self, choices: Array, logits: Array, usage: Array, mutant_count: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Return `mutant_count` mutated copies of `choices`, and the rows that flip the opening instead."""
        rule_count = self._rule_count
        mutants = np.tile(choices, (mutant_count, 1))
        operator_draws = rng.random(mutant_count)
        rule_probabilities = np.sqrt(usage) / np.sqrt(usage).sum()

        # The Gumbel-top-k trick samples (rule, choice) pairs without replacement.
        guided_rows = np.flatnonzero(operator_draws < GUIDED_FRACTION)[: rule_count * (rule_count - 1)]
        keys = logits + np.log(rule_probabilities)[:, None] + rng.gumbel(size=logits.shape)
        guided_rules, guided_choices = divmod(np.argsort(-keys, axis=None)[: len(guided_rows)], rule_count)
        mutants[guided_rows, guided_rules] = guided_choices

        split_rows = np.flatnonzero((operator_draws >= 1 - SPLIT_FRACTION) & (self._state_count > 2))
        if len(split_rows):
            entry_rules = rng.choice(rule_count, len(split_rows), p=rule_probabilities)
            mutants[split_rows] = self._split_states(choices, logits, usage, entry_rules, rng)

        random_rows = np.setdiff1d(np.arange(mutant_count), [*guided_rows, *split_rows])
        is_opening_flip = rng.random(len(random_rows)) < 1 / (2 * rule_count)
        random_rules = rng.choice(rule_count, len(random_rows), p=rule_probabilities)
        shifts = ~is_opening_flip * rng.integers(1, rule_count, len(random_rows))
        mutants[random_rows, random_rules] = (choices[random_rules] + shifts) % rule_count
        return mutants, random_rows[is_opening_flip]

    def _split_states(
        self, choices: Array, logits: Array, usage: Array, entry_rules: Array, rng: np.random.Generator
    ) -> Array:
        """Return a mutant for each of `entry_rules`, which leads to a copy of its next state with one rule changed.

        The copy overwrites a rarely used state. This lets a machine distinguish two histories, which no
        single-rule mutation achieves.
        """
        state_count = self._state_count
        rows = np.arange(len(entry_rules))
        state_usage = usage.reshape(2, state_count).sum(axis=0)
        rarity_scores = -np.log(state_usage) + 2 * rng.normal(size=(len(rows), state_count))
        rarity_scores[:, 0] = rarity_scores[rows, entry_rules % state_count] = -np.inf
        target_states = rarity_scores.argmax(axis=1)
        source_states = choices[entry_rules] % state_count
        # The rules that led to the overwritten state take their best choice among the other states.
        is_forbidden = np.arange(self._rule_count) % state_count == target_states[:, None]
        best_allowed_choices = np.where(is_forbidden[:, None], -np.inf, logits).argmax(axis=2)
        mutants = np.where(is_forbidden[:, choices], best_allowed_choices, choices)
        for rule_offset in (0, state_count):
            mutants[rows, rule_offset + target_states] = mutants[rows, rule_offset + source_states]
        mutants[rows, entry_rules] = choices[entry_rules] - source_states + target_states
        rule_offsets = state_count * rng.integers(2, size=len(rows))
        keys = logits[rule_offsets + source_states] + rng.gumbel(size=is_forbidden.shape)
        mutants[rows, rule_offsets + target_states] = keys.argmax(axis=1)
        return mutants
