"""The coevolution policy, under every optimizer."""

import numba
import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.problems import TwoTargets, score_two_targets
from tests.support.reference.reference_ipd import build_genome_rule, play_match

OPTIMIZERS = [
    name if name in ("nsga2", "random", "de") else pytest.param(name, marks=pytest.mark.slow)
    for name in list_plugin_names("optimizer")
]


class DecliningScoreProblem(TwoTargets):
    """Each generation's scores are far worse than the previous one's, so a stale score would always be selected."""

    kind = "relative"
    min_rows = 3

    def score(self, X):
        return super().score(X) + np.array([-100, 100]) * len(self.batches)

    def yardstick(self):
        return TwoTargets(genes=self.genes)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_run_never_retains_stale_score(optimizer):
    problem = DecliningScoreProblem(genes="probabilities")
    result = gameopt.optimize(problem, optimizer, budget=2003, seed=0)
    last_generation = result.coevolution
    assert result.evaluations == sum(map(len, problem.batches)) <= 2003
    assert 2003 - result.evaluations < 2 * len(last_generation.X)
    assert (result.stop_reason == "budget spent") == (result.evaluations == 2003)
    assert (problem.batches[-1] == last_generation.X).all()
    assert (last_generation.yardstick_F == score_two_targets(last_generation.X)).all()
    assert pytest.approx(score_two_targets(result.X) + np.array([-100, 100]) * len(problem.batches)) == result.F
    assert {row.tobytes() for row in last_generation.X} & {row.tobytes() for row in problem.batches[-2]}
    first_genomes = {row.tobytes() for row in problem.batches[0]}
    assert sum(row.tobytes() in first_genomes for row in last_generation.X) <= 3


def test_sweep_scores_all_populations_in_one_batch():
    problem = DecliningScoreProblem()
    result = gameopt.optimize(problem, "de", budget=3000, seed=0, sweep=3)
    assert len(problem.batches[1]) == 60
    assert result.coevolution.yardstick_F[:, 0].max() > 11
    assert result.coevolution.yardstick_F[:, 1].min() < 0.1


def test_budget_must_cover_one_generation():
    with pytest.raises(gameopt.GameoptError, match="at least 10, not 5"):
        gameopt.optimize(DecliningScoreProblem(), "nsga2", budget=5)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_coevolving_ipd_equals_pairwise_reference(noise):
    problem = gameopt.get_problem("ipd", opponents="population", memory=2, rounds=5, noise=noise)
    X = problem.space.sample(4, np.random.default_rng(0))
    rules = [build_genome_rule(x, 2) for x in X]
    expected_scores = [np.mean([play_match(a, b, 5, noise=noise) for b in rules if b is not a], axis=0) for a in rules]
    assert problem.evaluate(X) == pytest.approx(np.array(expected_scores))
    assert problem.usage(X)[:, :16].sum(axis=1) == pytest.approx(15)
    assert problem.yardstick().opponents == "classic16"


@pytest.mark.slow
def test_coevolving_ipd_run_writes_report(cli):
    output = cli("run", "ipd", "--set=opponents=population", "--budget=400", "--seed=0")
    assert output.status == 0
    assert "Yardstick hypervolume" in output.out
    assert "report.html" in output.out


@pytest.mark.parametrize("optimizer", ["guided", "nsga2"])
def test_double_oracle_continues_after_best_response_search_is_exhausted(optimizer):
    class HigherNumberGame(gameopt.MatchProblem):
        space = gameopt.Integers(1, 0, 4)

        def match(self, a, b):
            return float(a[0] > b[0]), float(b[0] > a[0])

    assert gameopt.optimize(HigherNumberGame(double_oracle=200), optimizer, budget=1000, seed=0).evaluations > 900


def play_blotto(a, b):
    win_count = (a / a.sum() > b / b.sum()).sum()
    return win_count, 3.0 - win_count


@pytest.mark.slow
def test_compiled_and_batched_matches_equal_interpreted_matches():
    def create_game(**members):
        return type("Blotto", (gameopt.MatchProblem,), {"space": gameopt.Reals(3, 0.1, 1), **members})()

    def play_batch(self, A, B):
        win_counts = (A / A.sum(axis=1, keepdims=True) > B / B.sum(axis=1, keepdims=True)).sum(axis=1)
        return win_counts, 3 - win_counts

    for genome_count in (2, 9):
        X = create_game().space.sample(genome_count, np.random.default_rng(0))
        expected_scores = create_game(match=staticmethod(play_blotto)).evaluate(X)
        assert create_game(match=staticmethod(numba.njit(play_blotto))).evaluate(X) == pytest.approx(expected_scores)
        assert create_game(match_batch=play_batch).evaluate(X) == pytest.approx(expected_scores)
    noisy_game = create_game(match=staticmethod(numba.njit(lambda a, b: (np.random.random(), 0))), noisy=True)
    assert np.array_equal(noisy_game.evaluate(X, 1), noisy_game.evaluate(X, 1))
    assert (noisy_game.evaluate(X, 1) != noisy_game.evaluate(X, 2)).all()
