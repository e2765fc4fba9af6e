"""Synthetic runs and comparisons, for the tests of the analysis."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import gameopt
from gameopt.analysis.comparison import Comparison

AFFINE_TRANSFORMS = pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e3), (1e-6, -1)])
SNAPSHOT_COUNT = 21
CHAMPION_COUNT = 25
INITIAL_EXPLOITABILITY = 0.333


class ZeroSumGame(gameopt.MatchProblem):
    space = gameopt.Reals(1)
    default_pop_size = 10

    def match_batch(self, A, B):
        return np.column_stack([A - B, B - A]) / 6

    def exploitability(self, mixture):
        return 0.0


@cache
def get_template_run():
    return gameopt.optimize(ZeroSumGame(), "random", budget=420, seed=1)


def build_coevolving_run(curve, unit=1, offset=0, ciao=None):
    """Return a run with the exploitability `curve`, in a game whose payoffs are scaled by `unit` plus `offset`."""
    run = get_template_run()
    evaluation_counts = np.linspace(10, run.evaluations, len(curve)).round()
    ciao = np.zeros((CHAMPION_COUNT, CHAMPION_COUNT)) if ciao is None else ciao
    measurements = {
        "exploitability": np.column_stack([evaluation_counts, unit * np.array(curve)]),
        "ciao": ciao[None, None] * unit + offset,
    }
    return replace(run, measurements=measurements, first_F=run.first_F * unit + offset)


def build_comparison(results, **metadata):
    """Return the comparison of `results`. Entries that `metadata` omits are unset."""
    budget = max(run.budget for runs in results.values() for run in runs)
    default_metadata = dict.fromkeys(("known_front", "reference_point", "measure", "target"))
    return Comparison({"label": "game", "budget": budget, **default_metadata, **metadata}, results)


def compare_final_exploitabilities(values_by_optimizer, unit=1, offset=0):
    """Return a comparison with one coevolving run for each final value in `values_by_optimizer`."""
    return build_comparison(
        {
            label: [build_coevolving_run([INITIAL_EXPLOITABILITY, value], unit, offset) for value in values]
            for label, values in values_by_optimizer.items()
        }
    )


def compare_random_searches(problem, budgets=(20, 400), **metadata):
    """Return a comparison of six random searches for each of `budgets`, labeled by budget."""
    results = {
        str(budget): [gameopt.optimize(problem, "random", budget=budget, seed=seed) for seed in range(6)]
        for budget in budgets
    }
    return build_comparison(results, **metadata)


def build_linear_problem(units=(1, 1), **declarations):
    """Return a problem that minimizes "a" and maximizes "b". Both are linear, and scaled by `units`."""
    objectives = [gameopt.minimize("a"), gameopt.maximize("b")]
    return gameopt.as_problem(gameopt.Reals(3), objectives, batch=True, **declarations)(
        lambda X: np.column_stack([X[:, 0] + X[:, 1], X[:, 0] - X[:, 2]]) * units
    )


def build_sphere(unit=1, offset=0, penalty=0):
    """Return a sphere function with the minimum `offset`, and with `penalty` added on most of its domain."""

    def compute_cost(X):
        return (((X - 0.2) ** 2).sum(axis=1) + penalty * (X.sum(axis=1) > 1.2)) * unit + offset

    return gameopt.as_problem(gameopt.Reals(6), [gameopt.minimize("cost")], batch=True)(compute_cost)
