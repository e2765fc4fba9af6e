"""The option validation, known fronts and summary notes of `IPD`."""

import csv

import numpy as np
import pytest

import gameopt
from gameopt.report.run.tables import build_summary_table
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.problem import BEST_FRONT_PATH


def read_scores(path):
    with path.open() as file:
        return np.array([[float(row["own"]), float(row["opponent"])] for row in csv.DictReader(file)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"round": 3}, "Did you mean 'rounds'"),
        ({"memory": 6}, "less than or equal to 5"),
        ({"noise": float("nan")}, "finite"),
        ({"payoffs": (3, 0, 5)}, "payoffs"),
        ({"opponents": ["tit-for-tta"]}, "Did you mean 'tit-for-tat'"),
        ({"opponents": []}, "empty"),
        ({"opponents": ["zd-gtft-2"], "payoffs": (30, 0, 50, 1)}, "zd-gtft-2 cannot play"),
        ({"noise": 0.1, "rounds": 50_000}, "at most 2,000 rounds"),
        ({"states": 4}, "states=4 requires strategy='fsm' or 'smm'"),
        ({"strategy": "fsm", "memory": 2}, "memory=2 does not apply to strategy='fsm'"),
        ({"strategy": "smm", "states": 1}, "at least 2 states"),
        ({"strategy": "neural"}, "'table', 'gambler', 'fsm' or 'smm'"),
        ({"objectives": ["own", "selfplay"]}, "self_play"),
        ({"objectives": []}, "one or more"),
        ({"objectives": ["own", "own"]}, "one name"),
        ({"objectives": "size", "opponents": "population"}, "size requires fixed opponents"),
        ({"objectives": "fixation", "payoffs": (-1, -3, 0, -2)}, "at least 0"),
        ({"test_share": 0.01}, "one side empty"),
        ({"side": "test"}, "test_share"),
        ({"real_players": ["pavlow"]}, "Did you mean 'pavlov'"),
    ],
)
def test_invalid_option_raises_error_with_its_cause(options, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.get_problem("ipd", **options)


@pytest.mark.slow
def test_enumerated_front_at_memory_two_equals_the_reference(data_directory):
    problem = IPD(memory=2)
    front = problem.known_front()
    assert front == pytest.approx(read_scores(data_directory / "ipd_memory2_front.csv"), abs=1e-6)
    assert gameopt.hypervolume(front, problem.objectives, (250, 400)) == pytest.approx(41_549.16, abs=0.005)


def test_bundled_front_reproduces_its_stored_scores():
    problem = IPD()
    front = problem.known_front()
    assert front == pytest.approx(read_scores(BEST_FRONT_PATH), abs=1e-9, rel=0)
    assert (np.diff(front, axis=0) < 0).all()
    assert gameopt.hypervolume(front, problem.objectives, (250, 400)) == pytest.approx(47_919.47, abs=0.005)


@pytest.mark.parametrize(
    "options", [{"rounds": 149}, {"memory": 4}, {"test_share": 0.25}, {"memory": 2, "noise": 0.05}]
)
def test_known_front_is_none_unless_bundled_or_cheap_to_enumerate(options):
    assert IPD(**options).known_front() is None


@pytest.mark.parametrize(
    ("payoffs", "expected_violation"), [((3, 0, 5, 1), None), ((5, 0, 3, 1), "order"), ((3, 0, 7, 1), "turns")]
)
def test_summary_reports_held_out_score_self_play_score_and_dilemma_violation(tmp_path, payoffs, expected_violation):
    problem = IPD(memory=1, payoffs=payoffs)
    gameopt.save(gameopt.optimize(problem, budget=200, seed=1), tmp_path / "run", report=False)
    result = gameopt.load_result(tmp_path / "run")
    summary_text = " ".join(f"{label} {value}" for label, value in build_summary_table(result).rows)
    assert f"Unseen opponents own {problem.held_out().evaluate(result.X[0])[0, 0]:g}," in summary_text
    assert f"scores {problem.self_play(result.X[0])[0]:g} against itself" in summary_text
    assert expected_violation in summary_text if expected_violation else "dilemma" not in summary_text
