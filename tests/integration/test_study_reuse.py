"""A study reuses a journal, a finished run or a run of another budget only if the game still reproduces it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import gameopt
from tests.support.run_problems import COUNTING_GAME_SOURCE, pop_score_count

GAME = """
import os
import numpy as np
import gameopt

def read_price():
    # os.read after a descriptor from libc is invisible to Python's audit hooks, like any native read.
    import ctypes
    descriptor = ctypes.CDLL(None).open(b"price.txt", 0)
    try:
        return float(os.read(descriptor, 99))
    finally:
        os.close(descriptor)

def apply_price(x):
    # The fixed genomes in a study's key do not reach this region, but good genomes do.
    return np.where(x > 0.85, read_price() * x, x)

def fail_midway(generation):
    if generation.evaluations >= 100 and os.path.exists("fail"):
        raise RuntimeError("interrupted")

class Exact(gameopt.Problem):
    space = gameopt.Reals(1)
    objectives = [gameopt.maximize("value")]
    default_pop_size = 10

    def score(self, X):
        return apply_price(X[:, 0])

class Noisy(Exact):
    noisy = True

    def score(self, X):
        return super().score(X) + self.rng.normal(0, 0.01, len(X))

class Expensive(Exact):
    def stand_in(self, X, real):
        return gameopt.as_problem(self.space, self.objectives, batch=True)(lambda X: X[:, 0])

class Coevolving(gameopt.MatchProblem):
    space = gameopt.Reals(1)
    default_pop_size = 10

    def match_batch(self, A, B):
        margin = apply_price(A[:, 0]) - apply_price(B[:, 0])
        return margin, -margin
"""
NAMES = ["Exact", "Noisy", "Expensive", "Coevolving"]


def run_study(source, directory="study"):
    study = gameopt.run_study(source, directory, workers=1, report=False, checkpoint_seconds=0)
    return {
        (label, optimizer, result.seed): result
        for label, comparison in study.comparisons.items()
        for optimizer, results in comparison.results.items()
        for result in results
    }


def create_definition(budget):
    problems = [{"name": f"game.py:{name}", "callback": "game.py:fail_midway"} for name in NAMES]
    return {"seeds": 1, "budget": budget, "problems": problems, "optimizers": "ga"}


def assert_uninterrupted(results, budget):
    assert len(results) == len(NAMES)
    for (name, _, _), result in results.items():
        expected_result = gameopt.optimize(f"game.py:{name}", "ga", budget=budget, seed=1)
        assert np.array_equal(result.F, expected_result.F) and np.array_equal(
            result.history.mean, expected_result.history.mean
        )


@pytest.mark.skipif(shutil.which("sh") is None, reason="opens a file through libc")
@pytest.mark.slow
def test_natively_read_data_invalidates_all_recorded_work():
    Path("game.py").write_text(GAME)
    Path("price.txt").write_text("2")
    Path("fail").touch()
    run_study(create_definition(200))
    assert len(list(Path("study/runs").glob("*.journal"))) >= 3
    Path("fail").unlink()
    Path("price.txt").write_text("3")
    resumed_results = run_study(create_definition(200))
    assert_uninterrupted(resumed_results, 200)

    reused_results = run_study(create_definition(200))
    assert [result.run_key for result in reused_results.values()] == [
        result.run_key for result in resumed_results.values()
    ]

    Path("price.txt").write_text("4")
    assert_uninterrupted(run_study(create_definition(200)), 200)
    assert len(list(Path("study/runs").glob("*.replaced"))) >= len(NAMES)

    Path("price.txt").write_text("5")
    assert_uninterrupted(run_study(create_definition(300)), 300)


@pytest.mark.slow
def test_edited_game_file_of_a_built_in_problem_invalidates_its_runs():
    pytest.importorskip("pyspiel")

    def run_with_payoff(payoff):
        Path("game.efg").write_text(
            f'EFG 2 R "" {{ "A" "B" }} ""\np "" 1 1 "a" {{ "H" "T" }} 0\n'
            f't "" 1 "" {{ {payoff}, {-payoff} }}\np "" 2 1 "b" {{ "H" "T" }} 0\n'
            f't "" 2 "" {{ {-payoff}, {payoff} }}\nt "" 3 "" {{ 0, 0 }}\n'
        )
        problem = {"name": "openspiel", "game": "efg_game(filename=game.efg)", "opponents": "yardstick"}
        (result,) = run_study({"problems": [problem], "optimizers": "random", "seeds": 1, "budget": 5}).values()
        return result.F

    assert 1000 * run_with_payoff(1) == pytest.approx(run_with_payoff(1000))


@pytest.mark.slow
def test_format_3_study_is_replayed_under_its_new_keys(data_directory):
    shutil.copytree(data_directory / "format-3", ".", dirs_exist_ok=True)
    previous_results = gameopt.load_study("cross-play").comparisons["Market"].results
    results = run_study("study.toml", "cross-play")
    assert len(results) == 4
    for (_, optimizer, seed), result in results.items():
        # Only a batch that comes from the journal has the recorded clock.
        assert result.history.seconds[0] == previous_results[optimizer][seed - 1].history.seconds[0]
        assert result.verification_sample is not None


@pytest.mark.slow
def test_study_extends_runs_to_larger_budget_and_applies_warm_start_and_target():
    Path("game.py").write_text(COUNTING_GAME_SOURCE)

    def run_with_budget(budget, **settings):
        problem = {"name": "game.py:Game", "reference_point": [0, 0], **settings}
        definition = {"seeds": 1, "budget": budget, "problems": problem, "optimizers": "random"}
        return gameopt.run_study(definition, "out", workers=1, report=False)

    run_with_budget(1050)
    pop_score_count()
    (extended_result,) = run_with_budget(1250).comparisons["Game"].results["random"]
    assert pop_score_count() <= 200 + 8 + 31 + 0.05 * 1050  # With the probe, the gene effects and the verification.
    assert np.array_equal(extended_result.X, gameopt.optimize("game.py:Game", "random", budget=1250, seed=1).X)
    (row,) = run_with_budget(1250, initial=["01" * 15], target=400, stop_at_target=True).runs
    assert (row["evaluations"], row["stop_reason"]) == (1, "target reached")
