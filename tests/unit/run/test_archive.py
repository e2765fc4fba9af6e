"""The archive's blocks give the same front, history and trace as a row-by-row reference."""

import numpy as np
import pytest

import gameopt
from gameopt.run.archive import Archive, Batch


@pytest.mark.parametrize("objective_count", [1, 2, 3])
def test_records_equal_reference_across_blocks(monkeypatch, objective_count):
    monkeypatch.setattr("gameopt.run.archive.BLOCK_ROWS", 25)
    objectives = [gameopt.minimize(f"f{index}") for index in range(objective_count)]
    archive = Archive(gameopt.as_problem(gameopt.Reals(objective_count), objectives)(lambda x: x))
    rng = np.random.default_rng(0)
    F = rng.integers(0, 20, (200, objective_count)) / 20
    violation = rng.integers(0, 2, 200).astype(float)
    for end_row in range(10, 201, 10):
        archive.record_generation(
            Batch(F[end_row - 10 : end_row], F[end_row - 10 : end_row], violation[end_row - 10 : end_row], end_row, 0.0)
        )

    feasible_rows = np.flatnonzero(violation == 0)
    improving_rows = [
        row for row in feasible_rows if not (F[feasible_rows[feasible_rows < row]] <= F[row]).all(axis=1).any()
    ]
    expected_front = [F[row].tolist() for row in improving_rows if (F[improving_rows] <= F[row]).all(axis=1).sum() == 1]
    history, trace = archive.build_records()
    assert trace.evaluations.tolist() == [row + 1 for row in improving_rows]
    assert archive.get_front()[1].tolist() == expected_front
    assert np.array_equal(history.best, F.reshape(20, 10, -1).min(axis=1))
    assert np.allclose(history.mean, F.reshape(20, 10, -1).mean(axis=1))
