"""The runtimes of a run on the benchmark suite, and the bundled runtimes."""

import csv

import numpy as np
import pytest

import gameopt
from gameopt.benchmark.instances import DEFINITIONS
from gameopt.benchmark.runtimes import BUNDLED_RUNTIMES_PATH, TARGETS, load_bundled_runtimes
from gameopt.plugins.registry import list_plugin_names

NORMALIZED_REFERENCE_COST = 1.1


def compute_reference_hypervolume(F, front):
    """Return the hypervolume of `F` by a sweep, with the first objective maximized and both normalized to `front`."""
    costs = np.column_stack([front[:, 0].max() - F[:, 0], F[:, 1] - front[:, 1].min()]) / np.ptp(front, axis=0)
    area = 0
    min_second_cost = NORMALIZED_REFERENCE_COST
    for first_cost, second_cost in sorted(costs.tolist()):
        if first_cost < NORMALIZED_REFERENCE_COST and second_cost < min_second_cost:
            area += (NORMALIZED_REFERENCE_COST - first_cost) * (min_second_cost - second_cost)
            min_second_cost = second_cost
    return area


@pytest.mark.parametrize("instance", [3, 11, 22])
def test_runtimes_match_hypervolume_of_all_evaluated_genomes(instance):
    problem = gameopt.get_problem("benchmark", instance=instance)
    score_batches = []
    result = gameopt.optimize(
        problem, "nsga2", budget=1200, seed=1, callback=lambda batch: score_batches.append(batch.F)
    )
    F = np.vstack(score_batches)
    front = problem.known_front()
    runtimes = gameopt.runtimes(result)
    assert np.isfinite(runtimes).any()
    assert np.isinf(runtimes).any()
    for runtime, target in zip(runtimes, TARGETS, strict=True):
        target_volume = (1 - target) * compute_reference_hypervolume(front, front)
        if np.isfinite(runtime):
            assert compute_reference_hypervolume(F[: int(runtime) - 1], front) < target_volume
            assert compute_reference_hypervolume(F[: int(runtime)], front) >= target_volume
        else:
            assert compute_reference_hypervolume(F, front) < target_volume


def test_runtimes_reject_a_run_on_another_problem():
    with pytest.raises(gameopt.GameoptError, match="benchmark suite, got a run on ipd"):
        gameopt.runtimes(gameopt.optimize("ipd", "random", budget=10))


@pytest.mark.parametrize("instance", DEFINITIONS)
def test_each_instance_discriminates_between_optimizers(instance):
    runtimes_by_optimizer = {
        name: runtimes[instance] for name, runtimes in load_bundled_runtimes().items() if instance in runtimes
    }
    reached_target_counts = {name: np.isfinite(table).sum(axis=1) for name, table in runtimes_by_optimizer.items()}
    assert (
        max(reached_target_counts["nsga2"].min(), reached_target_counts["gde3"].min())
        > reached_target_counts["random"].max()
    )
    assert all(np.median(table[:, -1]) > 10_000 for table in runtimes_by_optimizer.values())


def test_bundled_runtimes_have_the_current_version_of_each_optimizer():
    rows = csv.DictReader(BUNDLED_RUNTIMES_PATH.read_text().splitlines())
    versions = {(row["optimizer"], int(row["version"])) for row in rows}
    assert versions == {(name, gameopt.get_optimizer(name).version) for name in list_plugin_names("optimizer")}
