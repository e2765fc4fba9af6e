"""A study's definition is validated and expanded before any run starts."""

from pathlib import Path

import pytest

import gameopt
from gameopt.study.bundled import find_bundled_studies
from gameopt.study.config import StudyFile
from gameopt.study.plan import create_plan
from tests.support.studies import SMALL_STUDY, run_study_text

BUNDLED_STUDIES = [
    pytest.param(name, marks=pytest.mark.axelrod if "axelrod" in name else pytest.mark.slow)
    for name in find_bundled_studies()
]


def test_list_is_grid_unless_it_is_valid_option_value():
    plan = create_plan(
        StudyFile.from_source(
            {
                "seeds": [0, 7],
                "problems": {"name": "ipd", "payoffs": [3, 0, 5, 1], "opponents": [["pavlov"], ["random", "prober"]]},
                "optimizers": [{"name": "ga", "weights": [1, 2], "pop_size": [10, 20]}],
            }
        )
    )
    assert [planned_problem.label for planned_problem in plan.problems] == [
        "ipd opponents=[pavlov]",
        "ipd opponents=[random, prober]",
    ]
    assert [experiment.label for experiment in plan.experiments] == ["ga pop_size=10"] * 2 + ["ga pop_size=20"] * 2


@pytest.mark.parametrize("name", BUNDLED_STUDIES)
def test_bundled_study_has_valid_plan(name):
    if "axelrod" in name:
        pytest.importorskip("axelrod")
    assert create_plan(StudyFile.from_source(name)).experiments


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "message"),
    [
        ("seeds", "seed", "line 2: Unknown key 'seed'. Did you mean 'seeds'"),
        ("seeds = 3", "seeds = [1, 1]", "line 2: .* twice"),
        ("rounds", "ronds", "line 7: Unknown key 'ronds'. Did you mean 'rounds'"),
        ("rounds = 20", "rounds = [20, 0]", "line 7: .* but got 0"),
        ('"smm"', '"smn"', "line 11: Unknown problem 'smn'. Did you mean 'smm'"),
        ('"smm"', '"smm"\nmeasure = "igd"', "line 12: Unknown measure"),
        ("pop_size", "popsize", "line 15: .* Did you mean 'pop_size'"),
        ('"cmaes"', '"evolsim"', "line 18: evolsim cannot take ipd"),
        ('"cmaes"', '"nsga2"', "line 18: .* `label`"),
        ("[[optimizers]]", "[[optimisers]]", "line 13: .* Did you mean 'optimizers'"),
        ("budget = 300", "budget = ", "not valid TOML.* line 3"),
    ],
)
def test_error_names_its_line_before_any_run_starts(valid_text, invalid_text, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        run_study_text(SMALL_STUDY.replace(valid_text, invalid_text, 1))
    assert not Path("out").exists()


def create_plan_for_problems(*problems):
    return create_plan(StudyFile.from_source({"seeds": 1, "budget": 200, "problems": problems, "optimizers": "random"}))


def test_benchmark_instance_supplies_its_label():
    assert create_plan_for_problems({"name": "benchmark", "instance": 1}).problems[0].label == "benchmark 01 ipd"


def test_stored_keys_are_stable():
    """A change to these keys would invalidate the runs of every stored study."""
    plan = create_plan_for_problems("nash", "smm", {"name": "nash", "label": "timed", "time_limit": 50})
    expected_keys = ["452fbb44f388522b5ab9", "65309fafa640316b8f95", "84d80c3c93b21efa2a32"]
    assert [experiment.key for experiment in plan.experiments] == expected_keys
