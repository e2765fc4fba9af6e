"""A seed must reproduce the recorded run, for every optimizer and run type.

If a change is meant to alter a run, increment the `version` of the optimizer or the game, and record the results again:

    python -m tests.integration.test_seeded_results
"""

import json
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.toolkit import fingerprint

RECORDED_PATH = Path(__file__).parents[1] / "data" / "seeded_results.json"
POPULATION_SIZE = 12
OPTIMIZERS = [
    "cmaes", "de", "evolsim", "ga", "gde3", "guided", "mo-cmaes", "moead", "nsga2", "nsga2-deap", "random", "sms-emoa",
]  # fmt: skip


class Exact(gameopt.Problem):
    space = gameopt.Probabilities(2, 3)
    objectives = [gameopt.maximize("total"), gameopt.minimize("squares")]

    def score(self, X):
        return np.column_stack([X @ np.arange(1, self.n_var + 1), (X**2) @ np.arange(self.n_var, 0, -1)])


class Binary(Exact):
    space = gameopt.Bits(20)


class Structured(Exact):
    space = gameopt.Mixed(order=gameopt.Permutation(4), count=gameopt.Integers(2, 0, 5), rate=gameopt.Reals(2))


class Constrained(Exact):
    def constraints(self, X):
        return X.sum(axis=1) - 3


class Noisy(Exact):
    noisy = True

    def score(self, X):
        return super().score(X) + self.rng.normal(0, 0.1, (len(X), 2))


class WithSurrogate(Exact):
    def score(self, X):
        return 0.9 * super().score(X)

    def stand_in(self, X, real):
        return Exact()


class NoisyWithSurrogate(Noisy):
    def stand_in(self, X, real):
        return Exact()


class Contest(gameopt.MatchProblem):
    space = gameopt.Probabilities(1, 3)
    symmetric = True

    def match_batch(self, A, B):
        first_payoff = ((A + 0.1) / (A + B + 0.2)) @ [1, 2, 3]
        return first_payoff - (A**2).sum(axis=1), 6 - first_payoff - (B**2).sum(axis=1)


class WithRoles(Contest):
    roles = {"first": Contest.space, "second": Contest.space}
    symmetric = False


RUN_TYPES = {
    "exact": (Exact, {}, 150),
    "bits": (Binary, {}, 150),
    "mixed space": (Structured, {}, 150),
    "constrained": (Constrained, {}, 150),
    "noisy": (Noisy, {}, 300),
    "surrogate": (WithSurrogate, {}, 1700),
    "noisy surrogate": (NoisyWithSurrogate, {}, 300),
    "coevolving": (Contest, {}, 150),
    "hall of fame": (Contest, {"hall_of_fame": 4}, 150),
    "double oracle": (Contest, {"double_oracle": 40}, 150),
    "roles": (WithRoles, {}, 200),
}
GAMES = {
    "ipd": ("ipd", {}, 2000),
    "ipd with noise": ("ipd", {"noise": 0.05, "memory": 2, "rounds": 20}, 200),
    "ipd coevolving": ("ipd", {"opponents": "population", "memory": 2}, 200),
    "dollar": ("dollar", {}, 100),
    "smm": ("smm", {}, 100),
    "gan": ("gan", {}, 200),
    "nash": ("nash", {}, 200),
    "exploit": ("exploit", {}, 50),
}
CASES = {f"{run_type}, {name}": (*run, name) for run_type, run in RUN_TYPES.items() for name in OPTIMIZERS}
CASES |= {name: (*run, None) for name, run in GAMES.items()}
FINGERPRINTS = {"Market": "602a2d6a6c18af972490", "Noisy": "e5f60771a14e528a25b2", "Expensive": "f6bda1310d6da5db3d9e"}


def summarize_run(spec, options, budget, optimizer):
    """Return a seeded run's evaluation count, match count, front size and array checksums, or [] if unsupported."""
    problem = gameopt.get_problem(spec, **options)
    try:
        result = gameopt.optimize(problem, optimizer, budget=budget, seed=1, pop_size=POPULATION_SIZE)
    except gameopt.GameoptError as error:
        assert "cannot take" in str(error)
        return []
    arrays = [result.X, result.F, result.history.mean, result.anytime_trace().F, result.comparable_front()[1]]
    arrays.append(result.population.X)
    checksums = [float(np.ravel(array) @ np.sqrt(np.arange(1, array.size + 1))) for array in arrays]
    return [result.evaluations, result.matches, len(result.X), *checksums]


@pytest.mark.parametrize("name", CASES)
def test_seeded_run_equals_recorded_run(name):
    expected_summary = json.loads(RECORDED_PATH.read_text("utf-8"))[name]
    assert summarize_run(*CASES[name]) == pytest.approx(expected_summary, rel=1e-7)


def test_fingerprint_of_a_users_game_is_stable(data_directory):
    """A study would otherwise replay every stored run of a user's game."""
    actual_fingerprints = {
        name: fingerprint(gameopt.get_problem(f"{data_directory}/format-3/games.py:{name}")) for name in FINGERPRINTS
    }
    assert actual_fingerprints == FINGERPRINTS


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(summarize_run(*case))}" for name, case in CASES.items()]
    RECORDED_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
