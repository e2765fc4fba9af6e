"""A hall of fame: earlier champions, retained as opponents (Rosin and Belew, 1997).

Weighted by the equilibrium among its members, it is a Nash memory (Ficici and Pollack, 2003).
"""

from collections.abc import Sequence

import numpy as np

from gameopt.core.result import Mixture
from gameopt.core.score_validation import validate_scores
from gameopt.core.typing import Array

from . import match_runner
from .hall_equilibrium import HallEquilibrium, update_equilibrium
from .problem import MatchProblem

DEFAULT_SIZE = 50
NOISY_MATCH_COUNT = 10
"""The number of matches between two members, if the game is noisy."""


class HallOfFame:
    """The members of each population, with their weights. It is false until it has members."""

    def __init__(self, game: MatchProblem) -> None:
        self._game = game
        self._max_size = game.hall_of_fame or game.default_hall_of_fame or DEFAULT_SIZE
        self._uses_equilibrium = game.hall_weights != "uniform" and game.players == 2
        self._members = [space.check([]) for space in game.spaces]
        self._weights = [np.empty(0) for _ in game.spaces]
        self._is_basic = [np.empty(0, dtype=bool) for _ in game.spaces]
        capacity = self._max_size if self._uses_equilibrium else 0
        self._payoff_buffers = [np.empty((capacity, capacity), order="F") for _ in game.spaces]
        self._indices_by_age = [np.empty(0, dtype=int) for _ in game.spaces]
        """Oldest first. A new member takes the index of the one that it evicts, so no table is copied."""
        self._mixtures: list[Mixture] = []
        """Replaced in one assignment, so an interrupted insertion leaves the previous mixtures intact."""
        self._insertion_count = 0
        self._insertion_numbers = np.empty(0, dtype=int)
        self.match_count = 0
        """The number of matches played among the members."""

    def __bool__(self) -> bool:
        return bool(self._mixtures)

    def get_mixtures(self) -> list[Mixture]:
        """Return, for each population, the members of positive weight, oldest first."""
        return list(self._mixtures)

    def _build_mixtures(self) -> list[Mixture]:
        mixtures = []
        for members, weights, indices in zip(self._members, self._weights, self._indices_by_age, strict=True):
            support = indices[weights[indices] > 0]
            mixtures.append(Mixture(members[support], weights[support]))
        return mixtures

    def _score_against_opponents(self, X: Array, role: int, opponents: Sequence[Array]) -> Array:
        scores = self._game.against(X, *opponents, role=role)
        validate_scores(self._game, scores.sum(axis=1), X, space=self._game.spaces[role])
        return scores

    def score_genomes(self, X: Array, role: int) -> Array:
        """Return the weighted mean scores of the genomes `X` of `role` against the members."""
        mixtures = self.get_mixtures()
        opponents = [*mixtures[:role], *mixtures[role + 1 :]] or mixtures
        scores = self._score_against_opponents(X, role, [mixture.X for mixture in opponents])
        return np.einsum("nmk,m->nk", scores, opponents[0].weights)

    def count_matches_per_genome(self, role: int) -> int:
        """Return the number of matches that `score_genomes` plays for one genome of `role`."""
        return len(self._mixtures[role - 1].X) * len(match_runner.get_player_indices(self._game, role))

    def add_champions(self, champions: Sequence[Array]) -> None:
        """Add `champions`, one genome per population, and update the weights."""
        self._insertion_count += 1
        if self._uses_equilibrium:
            self._add_with_equilibrium_weights(champions)
        else:
            self._add_with_uniform_weights(champions)
        self._mixtures = self._build_mixtures()

    def _add_with_equilibrium_weights(self, champions: Sequence[Array]) -> None:
        changed_roles = [
            role for role, champion in enumerate(champions) if not (self._members[role] == champion).all(axis=1).any()
        ]
        for role in changed_roles:
            self._add_member(role, champions[role])
        if changed_roles:
            member_counts = list(map(len, self._members))
            payoff_tables = [
                buffer[: member_counts[role], : member_counts[role - 1]]
                for role, buffer in enumerate(self._payoff_buffers)
            ]
            previous_equilibrium = HallEquilibrium(self._weights, self._is_basic)
            self._weights, self._is_basic = update_equilibrium(
                payoff_tables, previous_equilibrium, self._indices_by_age
            )

    def _add_with_uniform_weights(self, champions: Sequence[Array]) -> None:
        """Add `champions`. A full hall evicts the member nearest in time to its neighbors, to span the entire run."""
        insertion_numbers = self._insertion_numbers = np.append(self._insertion_numbers, self._insertion_count)
        self._members = [np.vstack([X, champion]) for X, champion in zip(self._members, champions, strict=True)]
        if len(insertion_numbers) > self._max_size:
            evicted_index = (
                1 + int((insertion_numbers[2:] - insertion_numbers[:-2]).argmin()) if self._max_size > 1 else 0
            )
            self._insertion_numbers = np.delete(insertion_numbers, evicted_index)
            self._members = [np.delete(X, evicted_index, axis=0) for X in self._members]
        self._weights = [np.full(len(X), 1 / len(X)) for X in self._members]
        self._indices_by_age = [np.arange(len(X)) for X in self._members]

    def _compute_payoffs(self, X: Array, role: int, opponents: Array) -> Array:
        """Return the (len(X), len(opponents)) payoffs of `X` in `role`, and count the matches."""
        if not len(X) or not len(opponents):
            return np.empty((len(X), len(opponents)))
        game = self._game
        sample_count = NOISY_MATCH_COUNT if game.noisy else 1
        self.match_count += sample_count * len(X) * len(opponents) * len(match_runner.get_player_indices(game, role))
        payoff_samples = [game.payoff(self._score_against_opponents(X, role, [opponents])) for _ in range(sample_count)]
        return np.mean(payoff_samples, axis=0)

    def _add_member(self, role: int, genome: Array) -> None:
        """Add `genome` with weight 0. A full hall evicts its oldest member of minimum weight, nonbasic if possible."""
        members = self._members
        member_indices = self._indices_by_age[role]
        if len(member_indices) == self._max_size:
            member_index = member_indices[
                np.lexsort([self._is_basic[role][member_indices], self._weights[role][member_indices]])[0]
            ]
            members[role][member_index] = genome
        else:
            member_index = len(member_indices)
            members[role] = np.vstack([members[role], genome])
            self._weights[role] = np.append(self._weights[role], 0)
            self._is_basic[role] = np.append(self._is_basic[role], False)
        self._weights[role][member_index] = 0
        self._is_basic[role][member_index] = False
        self._indices_by_age[role] = np.append(member_indices[member_indices != member_index], member_index)

        opponent_role = (role + 1) % len(members)
        opponent_indices = self._indices_by_age[opponent_role]
        # In a single population, only the second call plays the genome against itself.
        older_opponent_indices = opponent_indices[:-1] if opponent_role == role else opponent_indices
        payoff_row = self._compute_payoffs(genome[None], role, members[opponent_role][older_opponent_indices])
        self._payoff_buffers[role][member_index, older_opponent_indices] = payoff_row[0]
        payoff_column = self._compute_payoffs(members[opponent_role][opponent_indices], opponent_role, genome[None])
        self._payoff_buffers[opponent_role][opponent_indices, member_index] = payoff_column[:, 0]
