"""Replaces simulated players and large machines by small machines that are fitted to their matches."""

import zlib
from typing import NamedTuple

import numpy as np

from gameopt import Array, in_threads
from gameopt.games import Machine
from gameopt_problems.ipd.axelrod.simulation import PlayerSimulator
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.opponents.opponent_set import OpponentSet
from gameopt_problems.ipd.strategies.encodings import Encoding

from .baum_welch import HiddenMarkovModel, fit_hmm
from .sampled_matches import sample_events

# The genomes per training batch, equal to the number that a run scores on the true problem between two surrogates.
INITIAL_GENOME_COUNT = 16
GENOMES_PER_UPDATE = 12
# The limits on each modeled opponent's matches in one training batch.
MAX_BATCH_MATCHES = 24
MAX_BATCH_ROUNDS = 20_000
MAX_RETAINED_BATCHES = 4
"""A model with few states cannot be accurate against all genomes, so it is fitted to the most recent ones."""
META_PLAYER_FRACTION = 0.1
"""The fraction of a batch's matches for a player with a `team`, which is slow to simulate."""
MUTATION_RATE_RANGE = (0.005, 0.15)
"""The per-gene rates for the training genomes, which resemble the neighbors that the search evaluates next."""
MAX_UNMODELED_STATES = 24
"""A machine with more states is also modeled, if its matches are stochastic."""
SECONDS_PER_FIT = 0.01

type _TrainingBatch = dict[int, Array]
"""The events of each modeled opponent's matches, by opponent index."""


class _TrainingState(NamedTuple):
    batches: list[_TrainingBatch]
    models: dict[int, HiddenMarkovModel]
    """By opponent index."""


class OpponentModels:
    """Models of the simulated players and large machines of `opponents`, refitted for each batch of genomes."""

    def __init__(self, opponents: OpponentSet, match: MatchSettings, encoding: Encoding) -> None:
        self._opponents = opponents
        self._match = match
        self._encoding = encoding
        self._modeled_machine_indices = [
            index for index, machine in enumerate(opponents.machines) if self._requires_model(machine)
        ]
        self._simulator = PlayerSimulator(opponents.players, match, encoding, use_cache=False)
        self._state_cache: dict[bytes, _TrainingState] = {}

    def fit_opponents(self, X: Array) -> OpponentSet:
        """Return the opponent set with models, trained on mutants of each batch of `X`, which is oldest first."""
        models = self._train_models(X).models
        machines = [
            models[index].to_machine() if index in models else self._opponents.machines[index]
            for index in range(len(self._opponents.names))
        ]
        return OpponentSet(self._opponents.names, machines, [], self._opponents.weights)

    def _requires_model(self, machine: Machine) -> bool:
        is_large = len(machine.play) > MAX_UNMODELED_STATES
        return is_large and not self._match.is_deterministic(self._encoding.space, machine)

    def _train_models(self, X: Array) -> _TrainingState:
        """Return a state that depends only on `X`. The last two are cached, because a run's next call extends `X`."""
        key = X.tobytes()
        if cached_state := self._state_cache.get(key):
            return cached_state
        if len(X) <= INITIAL_GENOME_COUNT:
            batch_start = 0
            previous_state = _TrainingState([], {})
        else:
            batch_start = len(X) - 1 - (len(X) - INITIAL_GENOME_COUNT - 1) % GENOMES_PER_UPDATE
            previous_state = self._train_models(X[:batch_start])
        rng = np.random.default_rng(zlib.crc32(key))
        new_batch = self._play_training_batch(self._sample_mutants(X[batch_start:], rng), rng)
        state = _TrainingState([*previous_state.batches, new_batch][-MAX_RETAINED_BATCHES:], {})
        indices = list(new_batch)
        generators = rng.spawn(len(indices))

        def fit_models(start: int, stop: int) -> None:
            for index, generator in zip(indices[start:stop], generators[start:stop], strict=True):
                events = np.vstack([batch[index] for batch in state.batches])
                state.models[index] = fit_hmm(events, previous_state.models.get(index), generator)

        in_threads(fit_models, len(indices), seconds_each=SECONDS_PER_FIT)
        self._state_cache = {X[:batch_start].tobytes(): previous_state, key: state}
        return state

    def _sample_mutants(self, X: Array, rng: np.random.Generator) -> Array:
        space = self._encoding.space
        mutant_count = min(MAX_BATCH_MATCHES, max(2, MAX_BATCH_ROUNDS // self._match.horizon))
        parents = X[rng.permutation(np.arange(mutant_count) % len(X))]
        mutation_rates = np.geomspace(*MUTATION_RATE_RANGE, mutant_count)[:, None]
        return space.check(
            np.where(rng.random(parents.shape) < mutation_rates, space.sample(mutant_count, rng), parents)
        )

    def _play_training_batch(self, X: Array, rng: np.random.Generator) -> _TrainingBatch:
        machines = self._opponents.machines
        genome_machines = self._encoding.build_machines(X)
        batch = {
            index: sample_events(machines[index], genome_machines, self._match, rng)
            for index in self._modeled_machine_indices
        }
        row_counts = [
            max(2, round(len(X) * (META_PLAYER_FRACTION if hasattr(player, "team") else 1)))
            for player in self._opponents.players
        ]
        histories = self._simulator.simulate_histories(X, rng, row_counts)
        for index, row_count in enumerate(row_counts):
            batch[len(machines) + index] = np.array([histories[row, index].to_events() for row in range(row_count)])
        return batch
