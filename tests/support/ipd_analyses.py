"""Problems and helpers for the tests of ipd's analyses, reports and Axelrod players."""

import numpy as np

from gameopt.report import Table
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.opponents.opponent_set import OpponentSet
from gameopt_problems.ipd.scoring.scorer import Scorer
from gameopt_problems.ipd.surrogate.problem import SurrogateProblem

CHAMPION = "CDCCDDCDCDDDDDDDDCDDCDDDCCCDDDCDCCDDDCCCDCDDDDCDCDDDDDCDCDCCDDDDDDDDCD"
SMALL_ENCODINGS = {"table": {"memory": 2}, "gambler": {"memory": 1}, "fsm": {"states": 4}, "smm": {"states": 3}}
WEIGHTED_OPPONENTS = [
    "pavlov",
    "spiteful",
    "remorseful-prober",
    {"name": "periodic-ccd", "weight": 3},
    "hard-tit-for-tat",
]


def create_small_problem(strategy, **options):
    return IPD(strategy=strategy, rounds=20, **SMALL_ENCODINGS[strategy], **options)


def create_match_settings(rounds=200, noise=0.05, payoffs=(3, 0, 5, 1), end_chance=0):
    return MatchSettings(payoffs, rounds, noise, end_chance)


def create_large_surrogate(**options):
    """Return a surrogate with 150 random memory-one opponents and one deterministic opponent."""
    probabilities = np.random.default_rng(0).random((150, 4)) ** 2
    opponents = [
        {"name": f"m{index}", "chances": row.tolist(), "opening": "C"} for index, row in enumerate(probabilities)
    ]
    problem = IPD(opponents=[*opponents, "spiteful"], rounds=20, **{"strategy": "fsm", "states": 3, **options})
    return SurrogateProblem(problem, problem.scorer)


def sample_genomes(problem, genome_count, seed=1):
    return problem.space.sample(genome_count, np.random.default_rng(seed))


def sample_table_texts(genome_count):
    """Return the texts of `genome_count` random tables of memory 3."""
    return ["".join(row) for row in np.random.default_rng(0).choice(list("CD"), (genome_count, 70))]


def compute_scores_per_round(problem, opponent, X):
    """Return the exact mean payoff per round of each genome in `X` against the machine `opponent`."""
    opponent_set = OpponentSet(["opponent"], [opponent], [], np.ones(1))
    scorer = Scorer(opponent_set, problem.conditions, problem.encoding, ["own", "opponent"], problem.moran_size)
    return scorer.compute_scores(X)[:, 0] / problem.rounds


def sample_final_scores(axelrod_match, match_count):
    """Play `axelrod_match` `match_count` times, and return both players' total scores, of shape (match_count, 2)."""
    scores = []
    for _ in range(match_count):
        axelrod_match.play()
        scores.append(axelrod_match.final_score())
    return np.array(scores)


def compute_standard_errors(samples):
    return samples.std(axis=0) / len(samples) ** 0.5


def join_paragraphs(items):
    return " ".join(item for item in items if isinstance(item, str))


def join_text(items):
    """Return the paragraphs and the captions of the report `items`."""
    return " ".join(item if isinstance(item, str) else item.caption for item in items)


def get_tables(items):
    return [item for item in items if isinstance(item, Table)]


def play_library_player(problem, genome, player_name, match_count=1):
    """Return the final scores of `match_count` Axelrod matches of `genome` against `player_name`."""
    import axelrod as axl

    from gameopt_problems.ipd.axelrod.conversion import create_machine_player

    player = create_machine_player(problem.encoding.build_machine(genome), "test")
    opponent = getattr(axl, player_name.removeprefix("axelrod:"))()
    return sample_final_scores(axl.Match((player, opponent), problem.rounds, noise=problem.noise, seed=1), match_count)
