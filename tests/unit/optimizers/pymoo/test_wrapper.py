"""A user's pymoo algorithm, as a class or as an instance."""

from typing import override

import cloudpickle
import numpy as np
import pytest
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.rvea import RVEA
from pymoo.algorithms.moo.spea2 import SPEA2
from pymoo.core.callback import Callback
from pymoo.core.repair import Repair
from pymoo.operators.mutation.pm import PM

import gameopt
from tests.support.optimizer_problems import Rescaled
from tests.support.problems import TwoTargets, score_two_targets


def test_serialized_optimizer_contains_a_local_subclass():
    class LocalNSGA2(NSGA2):
        marker = "local class attribute"

    for optimizer in (LocalNSGA2, LocalNSGA2()):
        serialized_optimizer = cloudpickle.dumps(gameopt.get_optimizer(optimizer).with_defaults(TwoTargets()))
        assert b"local class attribute" in serialized_optimizer


def test_class_and_instance_retain_no_state_between_runs():
    for optimizer in (SPEA2, SPEA2(pop_size=10)):
        expected = gameopt.optimize(TwoTargets(), optimizer, budget=200, seed=1)
        gameopt.optimize(Rescaled(factors=(1000, 1)), optimizer, budget=200, seed=2)
        assert np.array_equal(gameopt.optimize(TwoTargets(), optimizer, budget=200, seed=1).X, expected.X)


@pytest.mark.parametrize(
    ("path", "options", "reason"),
    [
        ("moo.dnsga2:DNSGA2", {}, "scores genomes by itself"),
        pytest.param("moo.kgb:KGB", {}, "scores genomes by itself", marks=pytest.mark.slow),
        ("moo.pinsga2:PINSGA2", {}, "keyboard"),
        ("moo.rnsga2:RNSGA2", {}, "ref_points"),
        ("moo.rvea:RVEA", {}, "length of the run"),
        ("soo.nonconvex.brkga:BRKGA", {"pop_size": 20}, "pop_size"),
        ("soo.nonconvex.de:DE", {"mutation": PM()}, "ignores the option 'mutation'"),
        ("soo.univariate.golden:GoldenSectionSearch", {}, "one variable"),
    ],
)
def test_unsupported_algorithm_is_rejected_before_any_scoring(path, options, reason):
    if path == "moo.kgb:KGB":
        pytest.importorskip("sklearn")
    problem = TwoTargets()
    with pytest.raises(gameopt.GameoptError, match=f"cannot take .*{reason}"):
        gameopt.optimize(problem, f"pymoo.algorithms.{path}", budget=100, **options)
    assert not problem.batches


@pytest.mark.parametrize(
    ("optimizer", "options"),
    [
        ("pymoo.algorithms.soo.nonconvex.brkga:BRKGA", {"n_elites": 4, "n_offsprings": 10, "n_mutants": 2}),
        ("pymoo.algorithms.moo.rnsga2:RNSGA2", {"ref_points": [[-10, 2]]}),
        ("pymoo.algorithms.moo.mopso_cd:MOPSO_CD", {}),
        (RVEA(np.array([[0, 1], [0.5, 0.5], [1, 0]]), termination=("n_gen", 200)), {}),
    ],
)
def test_algorithm_with_special_arguments_outperforms_random_search(optimizer, options):
    def compute_distance_to_pareto_set(result):
        """Return the front's median distance. In the Pareto set, the last two genes are at their upper bound."""
        return np.median((result.problem.space.high - result.X)[:, 2:].sum(axis=1))

    result = gameopt.optimize(TwoTargets(), optimizer, budget=400, seed=1, **options)
    baseline_results = [gameopt.optimize(TwoTargets(), "random", budget=400, seed=seed) for seed in range(5)]
    assert result.evaluations == 400
    assert compute_distance_to_pareto_set(result) < 0.5 * min(map(compute_distance_to_pareto_set, baseline_results))


def test_callback_sampling_and_repair_are_applied():
    class PopulationLog(Callback):
        @override
        def notify(self, algorithm):
            self.data[algorithm.n_gen] = algorithm.pop.get("X", "F")

    class FirstGeneRepair(Repair):
        @override
        def _do(self, problem, X, **kwargs):
            return np.column_stack([np.ones(len(X)), X[:, 1:]])

    log = PopulationLog()
    initial_X = np.random.default_rng(0).random((10, 4))
    problem = TwoTargets()
    algorithm = NSGA2(pop_size=10, callback=log, sampling=initial_X, repair=FirstGeneRepair())
    gameopt.optimize(problem, algorithm, budget=20, seed=1)
    assert list(log.data) == [1, 2]
    assert all((score_two_targets(X) * [-1, 1] == F).all() for X, F in log.data.values())
    assert (problem.batches[0][:, 1:] == initial_X[:, 1:]).all()
    assert (np.vstack(problem.batches)[:, 0] == 1).all()
