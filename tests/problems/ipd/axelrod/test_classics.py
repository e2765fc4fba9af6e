"""The built-in classic strategies against Axelrod's classes."""

from itertools import product
from typing import override

import numpy as np
import pytest

from gameopt_problems.ipd import IPD
from tests.support.ipd_analyses import compute_standard_errors, sample_final_scores, sample_genomes
from tests.support.reference.reference_ipd import get_history_index

pytestmark = pytest.mark.axelrod
DETERMINISTIC_CLASSES = {
    "always-cooperate": "Cooperator",
    "always-defect": "Defector",
    "tit-for-tat": "TitForTat",
    "suspicious-tit-for-tat": "SuspiciousTitForTat",
    "pavlov": "WinStayLoseShift",
    "spiteful": "Grudger",
    "periodic-cd": "Alternator",
    "periodic-ddc": "CyclerDDC",
    "periodic-ccd": "CyclerCCD",
    "tit-for-two-tats": "TitFor2Tats",
    "hard-tit-for-tat": "HardTitForTat",
    "soft-majority": "GoByMajority",
    "hard-majority": "HardGoByMajority",
    "gradual": "OriginalGradual",
    "prober": "Prober",
    "soft-grudger": "SoftGrudger",
    "contrite-tit-for-tat": "ContriteTitForTat",
}
STOCHASTIC_CLASSES = {
    "random": "Random",
    "naive-prober": "NaiveProber",
    "generous-tit-for-tat": "GTFT",
    "zd-extort-2": "ZDExtort2",
    "zd-gtft-2": "ZDGTFT2",
}
PLAYER_ARGUMENTS = {"naive-prober": (0.01,)}


@pytest.fixture
def create_players(axl):
    """Return a factory of player pairs: a reference table player for `genome` and the Axelrod player for `name`."""

    class TablePlayer(axl.Player):
        name = "Table"
        classifier = {**axl.Cooperator.classifier, "memory_depth": 3}

        def __init__(self, genome):
            super().__init__()
            self.genome = genome

        @override
        def strategy(self, opponent):
            own_moves, opponent_moves = ([move.value for move in player.history[-3:]] for player in (self, opponent))
            return axl.Action(int(self.genome[get_history_index(self.genome, 3, own_moves, opponent_moves)]))

    def create_pair(genome, name):
        opponent_class = getattr(axl, (DETERMINISTIC_CLASSES | STOCHASTIC_CLASSES)[name])
        return TablePlayer(genome.tolist()), opponent_class(*PLAYER_ARGUMENTS.get(name, ()))

    return create_pair


@pytest.mark.parametrize("name", DETERMINISTIC_CLASSES)
def test_deterministic_scores_equal_axelrod(axl, create_players, name):
    problem = IPD(opponents=[name])
    X = sample_genomes(problem, 12, seed=0)
    expected = [sample_final_scores(axl.Match(create_players(genome, name), turns=150), 1)[0].tolist() for genome in X]
    assert problem.evaluate(X).tolist() == expected


@pytest.mark.parametrize("name", sorted(set(DETERMINISTIC_CLASSES) - {"periodic-cd"}))
def test_noisy_score_equals_sum_over_all_flip_patterns(axl, create_players, name):
    rounds = 5
    noise = 0.2
    problem = IPD(opponents=[name], rounds=rounds, noise=noise)
    genome = sample_genomes(problem, 1, seed=3)[0]
    players = create_players(genome, name)
    game = axl.Game()
    expected = np.zeros(2)
    for flips in product((0, 1), repeat=2 * rounds):
        table_player, opponent = (player.clone() for player in players)
        probability = noise ** sum(flips) * (1 - noise) ** (2 * rounds - sum(flips))
        for own_flip, opponent_flip in zip(flips[::2], flips[1::2], strict=True):
            own_move = axl.Action(table_player.strategy(opponent).value ^ own_flip)
            opponent_move = axl.Action(opponent.strategy(table_player).value ^ opponent_flip)
            table_player.update_history(own_move, opponent_move)
            opponent.update_history(opponent_move, own_move)
            expected += probability * np.array(game.score((own_move, opponent_move)))
    assert problem.evaluate(genome)[0] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "name", [*STOCHASTIC_CLASSES, "gradual", "soft-grudger", "contrite-tit-for-tat", "soft-majority"]
)
def test_noisy_score_equals_mean_of_axelrod_matches(axl, create_players, name):
    problem = IPD(opponents=[name], rounds=40, noise=0.05)
    genome = sample_genomes(problem, 1, seed=4)[0]
    samples = sample_final_scores(axl.Match(create_players(genome, name), turns=40, noise=0.05, seed=1), 400)
    assert (np.abs(samples.mean(axis=0) - problem.evaluate(genome)[0]) < 4 * compute_standard_errors(samples)).all()
