"""The time to score lookup tables with Axelrod, and with gameopt."""

from typing import override

import axelrod as axl
import numba

import gameopt
from benchmarks.support.timing import measure_median_seconds

ROUNDS = 150
HISTORY_COUNT = 64
"""The number of histories at memory 3. The genes after them encode the initial history."""

# RemorsefulProber approximates gameopt's remorseful prober, whose rule differs by one round.
CLASSIC16_PLAYERS = [
    *(axl.Cooperator(), axl.Defector(), axl.TitForTat(), axl.SuspiciousTitForTat(), axl.WinStayLoseShift()),
    *(axl.Grudger(), axl.Alternator(), axl.CyclerDDC(), axl.CyclerCCD(), axl.TitFor2Tats(), axl.HardTitForTat()),
    *(axl.GoByMajority(), axl.HardGoByMajority(), axl.Random(), axl.NaiveProber(0.01), axl.RemorsefulProber(0.01)),
]


class TablePlayer(axl.Player):
    """A minimal player for a genome, so that the measured time is Axelrod's own."""

    name = "Table"
    classifier = axl.Cooperator.classifier

    def __init__(self, bits: list[int]) -> None:
        super().__init__()
        self.moves = [axl.Action(bit) for bit in bits[:HISTORY_COUNT]]
        initial_history = bits[HISTORY_COUNT:]
        self.history_index = sum(
            (initial_history[2 * age] + 2 * initial_history[2 * age + 1]) * 4 ** (2 - age) for age in range(3)
        )

    @override
    def strategy(self, opponent: axl.Player) -> axl.Action:
        if self.history:
            outcome = self.history[-1].value + 2 * opponent.history[-1].value
            self.history_index = (4 * self.history_index + outcome) % HISTORY_COUNT
        return self.moves[self.history_index]


def measure_axelrod_seconds(X: gameopt.Array, opponents: list[axl.Player], noise: float = 0) -> float:
    """Return Axelrod's time per genome of `X`, for one match against each of `opponents`."""

    def play_matches() -> None:
        for genome in X:
            player = TablePlayer(genome.astype(int).tolist())
            for opponent in opponents:
                match = axl.Match((player, opponent), turns=ROUNDS, noise=noise, seed=0)
                match.play()
                match.final_score()

    return measure_median_seconds(play_matches, 3) / len(X)


def measure_gameopt_seconds(problem: gameopt.Problem, X: gameopt.Array, thread_count: int) -> float:
    """Return the time of `problem.evaluate` per genome of `X`, on `thread_count` threads."""
    numba.set_num_threads(thread_count)
    return measure_median_seconds(lambda: problem.evaluate(X), 9) / len(X)
