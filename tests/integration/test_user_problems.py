"""Users' problems and pymoo's algorithms work in runs, studies and reports."""

import os
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2

import gameopt
from gameopt.plugins import registry
from tests.support.problems import TwoTargets, score_two_targets

GAME = """
from __future__ import annotations
from typing import Annotated
import gameopt

PEAK = 0.25

class Hill(gameopt.Problem):
    size: Annotated[int, "genes"] = 2
    objectives = [gameopt.minimize("distance")]

    def setup(self):
        self.space = gameopt.Reals(self.size)

    def score_one(self, x):
        return abs(x - PEAK).sum()
"""


def run_small_study(problems, optimizers=("de",), **options):
    definition = {"seeds": 2, "budget": 200, "problems": problems, "optimizers": optimizers}
    return gameopt.run_study(definition, "out", **{"workers": 1, "report": False} | options)


@pytest.mark.slow
def test_files_classes_and_functions_run_in_worker_processes():
    class LocalProblem(TwoTargets):
        pass

    class CrashingProblem(TwoTargets):
        def score(self, X):
            os._exit(1)

    @gameopt.as_problem(gameopt.Bits(5), [gameopt.maximize("ones")])
    def count_ones(x, rng):
        return x.sum() + rng.normal()

    Path("hill.py").write_text(GAME)
    study = run_small_study(
        [{"name": "hill.py:Hill", "size": [2, 3]}, LocalProblem, count_ones, CrashingProblem], workers=2
    )
    assert list(study.comparisons) == ["Hill size=2", "Hill size=3", "LocalProblem", "count_ones"]
    assert [(run.problem, "died" in run.error) for run in study.failures] == [("CrashingProblem", True)] * 2


@pytest.mark.slow
def test_edited_code_creates_new_runs_and_reports_execute_no_code():
    def count_stored_runs(source):
        Path("hill.py").write_text(source)
        run_small_study("hill.py:Hill")
        return len(os.listdir("out/runs"))

    assert [
        count_stored_runs(GAME),
        count_stored_runs("# A comment.\n" + GAME),
        count_stored_runs(GAME.replace("0.25", "0.75")),
    ] == [2, 2, 4]
    Path("hill.py").write_text("open('ran', 'w')")
    assert "Hill" in gameopt.write_report("out").read_text(encoding="utf-8")
    assert not Path("ran").exists()


class Auction(gameopt.MatchProblem):
    """A player's index is subtracted from its payoff."""

    players = 3
    space = gameopt.Reals(1)

    def match(self, *bids):
        return [bid[0] * sum(bids)[0] - player_index for player_index, bid in enumerate(bids)]


def test_match_defines_round_robin_and_fixed_opponent_scores():
    X = np.array([[0.1], [0.2], [0.4], [0.8]])
    expected_scores = [np.mean([x * sum(bids) - 1 for bids in permutations(X[:, 0], 3) if x in bids]) for x in X[:, 0]]
    assert Auction().evaluate(X)[:, 0] == pytest.approx(expected_scores)
    assert Auction().matches(4) == 24
    large_X = np.linspace(0, 1, 40)[:, None]
    assert Auction().evaluate(large_X) == pytest.approx(large_X * (large_X + 1) - 1, abs=0.15)

    class FixedOpponentAuction(Auction):
        def field(self):
            return [[0.0], [1.0]]

    assert (FixedOpponentAuction().kind, FixedOpponentAuction(opponents="population").kind) == ("exact", "relative")
    assert FixedOpponentAuction().evaluate(X) == pytest.approx(X * (X + 1) - 1)


class ConstrainedProblem(TwoTargets):
    def constraints(self, X):
        return X.sum(axis=1) + 4


@pytest.mark.parametrize(
    "name", sorted(set(registry.list_plugin_names("optimizer")) - {"moead", "mo-cmaes", "evolsim"})
)
def test_constraints_hold_on_the_front(name):
    result = gameopt.optimize(ConstrainedProblem(), name, budget=3000, seed=0, pop_size=20)
    assert -4.3 < result.F[0, 0] <= -4


@pytest.mark.slow
def test_infeasible_and_many_objective_problems_produce_reports():
    infeasible_problem = gameopt.as_problem(
        gameopt.Reals(4), TwoTargets.objectives, batch=True, constraints=lambda X: X + 1
    )(score_two_targets)
    assert "nothing feasible" in (
        gameopt.save(gameopt.optimize(infeasible_problem, budget=50)) / "report.html"
    ).read_text("utf-8")
    many_objective_problems = [
        gameopt.as_problem(
            gameopt.Reals(n_obj), [gameopt.minimize(f"f{index}") for index in range(n_obj)], name=f"wide{n_obj}"
        )(np.square)
        for n_obj in (1, 3, 5)
    ]
    study = run_small_study([infeasible_problem, *many_objective_problems], ("nsga2", "random"), report=True)
    assert not study.unfinished
    assert {"wide3-fronts.pdf", "wide5-fronts.pdf", "wide1-genes.pdf"} <= set(os.listdir("out/figures"))


@pytest.mark.parametrize(
    "path",
    [
        "moo.nsga3:NSGA3",
        "moo.spea2.SPEA2",
        "moo.moead:MOEAD",
        "soo.nonconvex.pso:PSO",
        "soo.nonconvex.ga:GA",
        "soo.nonconvex.es:ES",
    ],
)
@pytest.mark.parametrize("genes", ["bits", "reals"])
def test_pymoo_algorithm_by_import_path_is_reproducible(path, genes):
    first_result, second_result = (
        gameopt.optimize(TwoTargets(genes=genes), f"pymoo.algorithms.{path}", budget=333, seed=0) for _ in range(2)
    )
    assert first_result.evaluations == 333
    assert (first_result.F == second_result.F).all()
    assert (score_two_targets(first_result.X) == first_result.F).all()


def test_pymoo_algorithm_accepts_an_instance_and_validates_options():
    problem = TwoTargets()
    result = gameopt.optimize(problem, NSGA2(pop_size=14), budget=28, seed=0)
    *generations, verification_batch = problem.batches
    assert list(map(len, generations)) == [14, 14]
    assert set(map(tuple, verification_batch)) <= set(map(tuple, result.X))
    with pytest.raises(gameopt.GameoptError, match="Did you mean 'pop_size'"):
        gameopt.optimize(problem, NSGA2, popsize=20)


@pytest.mark.slow
def test_study_reuses_the_runs_of_pymoo_instances_and_classes():
    optimizers = [{"name": NSGA2(pop_size=pop_size), "label": f"instance {pop_size}"} for pop_size in (10, 20)]
    optimizers.append({"name": "pymoo.algorithms.moo.nsga2:NSGA2", "pop_size": [10, 20]})
    for _ in range(2):
        assert not run_small_study("smm", optimizers).unfinished
    assert len(os.listdir("out/runs")) == 8
