"""Initial genomes are evaluated first, and seed the first population."""

import numpy as np
import pytest

import gameopt
from gameopt.plugins.registry import list_plugin_names
from tests.support.problems import Raid, TwoTargets


@pytest.mark.parametrize("optimizer", list_plugin_names("optimizer"))
def test_initial_genome_seeds_first_population(optimizer):
    problem = TwoTargets(genes="probabilities")
    initial = np.ones((1, 6))
    result = gameopt.optimize(
        problem, optimizer, budget=5000, seed=0, initial=initial, callback=lambda batch: batch.evaluations > 50
    )
    assert np.array_equal(problem.batches[0], initial)
    assert result.F[0, 0] == 6
    expected_gene = 1 / 3 if optimizer == "evolsim" else 1  # It divides each row by its sum.
    assert np.abs(problem.batches[1] - expected_gene).mean(axis=1).min() < (0.35 if optimizer == "cmaes" else 1e-9)


def test_initial_accepts_result_directory_file_and_text():
    previous_result = gameopt.optimize("ipd", budget=500, seed=1)
    directory = gameopt.save(previous_result, report=False)
    for initial in (previous_result, directory, str(directory / "front.csv"), previous_result.genomes):
        assert np.array_equal(
            gameopt.optimize("ipd", "random", budget=len(previous_result.X), initial=initial).F, previous_result.F
        )
    with pytest.raises(gameopt.GameoptError, match="budget must be at least"):
        gameopt.optimize("ipd", budget=2, initial=previous_result)


def test_game_with_roles_requires_genomes_for_each_role():
    previous_result = gameopt.optimize(Raid(), budget=200, seed=0)
    assert gameopt.optimize(Raid(), budget=400, initial=previous_result).history.evaluations[0] == 120
    with pytest.raises(gameopt.GameoptError, match="initial must have genomes for each role"):
        gameopt.optimize(Raid(), budget=400, initial=previous_result.X)
