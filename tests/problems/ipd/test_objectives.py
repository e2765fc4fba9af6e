"""The objectives of `ipd`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.objectives import OBJECTIVES, compute_fixation_probabilities

TIT_FOR_TAT = "CCDDCC"
ALWAYS_DEFECT = "DDDDDD"


def test_objectives_equal_manually_computed_values():
    opponents = ["always-defect", {"name": "always-cooperate", "weight": 3}]
    problem = IPD(memory=1, rounds=10, opponents=opponents, objectives=list(OBJECTIVES), moran_size=2)
    scores_by_objective = dict(zip(OBJECTIVES, problem.evaluate(TIT_FOR_TAT)[0], strict=True))
    assert scores_by_objective == pytest.approx(
        {
            "own": (9 + 3 * 30) / 4,
            "opponent": (14 + 3 * 30) / 4,
            "self_play": 30,
            "worst_case": 9,
            "difference": -5 / 4,
            "size": 3,  # The outcome T never occurs.
            "fixation": (9 / 23 + 3 / 2) / 4,
        }
    )


def test_reference_point_holds_the_worst_value_of_each_objective():
    assert IPD(memory=1, rounds=10, objectives=list(OBJECTIVES)).reference_point == (0, 50, 0, 0, -50, 5, 0)
    assert IPD(payoffs=(6, 0, 10, 2)).reference_point == (500, 800)


def solve_moran_chain(a, b, c, d, population_size):
    """Return the fixation probability for the payoff matrix [[a, b], [c, d]], from the chain of the mutant count."""
    transitions = np.eye(population_size + 1)
    for mutant_count in range(1, population_size):
        resident_count = population_size - mutant_count
        mutant_fitness = mutant_count * (a * (mutant_count - 1) + b * resident_count)
        resident_fitness = resident_count * (c * mutant_count + d * (resident_count - 1))
        birth_probability = mutant_fitness / (mutant_fitness + resident_fitness)
        transitions[mutant_count, mutant_count + 1] = birth_probability * resident_count / population_size
        transitions[mutant_count, mutant_count - 1] = (1 - birth_probability) * mutant_count / population_size
        transitions[mutant_count, mutant_count] = (
            1 - transitions[mutant_count, mutant_count + 1] - transitions[mutant_count, mutant_count - 1]
        )
    return np.linalg.solve(np.eye(population_size - 1) - transitions[1:-1, 1:-1], transitions[1:-1, -1])[0]


def compute_pair_fixation(a, b, c, d, population_size):
    return compute_fixation_probabilities(np.array([a]), np.array([[[b, c]]]), np.array([d]), population_size)[0, 0]


@given(st.lists(st.floats(0.5, 5), min_size=4, max_size=4), st.integers(2, 12), st.sampled_from([1e-9, 1, 1e9]))
def test_fixation_equals_the_markov_chain_at_any_payoff_scale(scores, population_size, payoff_scale):
    expected = solve_moran_chain(*scores, population_size)
    assert compute_pair_fixation(*np.multiply(scores, payoff_scale), population_size) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "population_size", "expected"),
    [
        ((0, 0, 0, 0), 8, 1 / 8),
        ((3, 0, 5, 1), 8, 0),
        ((1, 5, 0, 0), 8, 1),
        ((2, 2, 1, 1), 10_000, 0.5),
        ((1, 1, 2, 2), 10_000, 0),
    ],
)
def test_fixation_in_limiting_cases(scores, population_size, expected):
    assert compute_pair_fixation(*map(float, scores), population_size) == pytest.approx(expected)


def test_fixation_is_correct_where_the_product_of_fitness_ratios_underflows():
    # The stable mixture is half mutants, from which both types have equal extinction probability.
    expected = 0.5 * compute_pair_fixation(9.0, 9.0, 1.0, 1.0, 4000)
    assert compute_pair_fixation(1.0, 9.0, 9.0, 1.0, 4000) == pytest.approx(expected, rel=1e-2)


@pytest.mark.axelrod
@pytest.mark.parametrize(
    ("genome", "mutant_name", "resident_name"),
    [(TIT_FOR_TAT, "TitForTat", "Defector"), (ALWAYS_DEFECT, "Defector", "Alternator")],
)
def test_fixation_agrees_with_axelrod_moran_process(genome, mutant_name, resident_name):
    axl = pytest.importorskip("axelrod")
    run_count = 600
    cache = axl.DeterministicCache()
    fixation_count = 0
    for seed in range(run_count):
        players = [getattr(axl, name)() for name in (mutant_name, resident_name, resident_name, resident_name)]
        moran_process = axl.MoranProcess(players, turns=5, seed=seed, deterministic_cache=cache)
        moran_process.play()
        fixation_count += moran_process.winning_strategy_name == str(getattr(axl, mutant_name)())
    problem = IPD(memory=1, rounds=5, opponents=f"axelrod:{resident_name}", objectives="fixation", moran_size=4)
    expected_probability = problem.evaluate(genome)[0, 0]
    assert abs(fixation_count / run_count - expected_probability) < 3 * np.sqrt(
        expected_probability * (1 - expected_probability) / run_count
    )


def test_size_counts_only_reachable_states():
    problem = IPD(strategy="fsm", states=3, opponents="always-cooperate", objectives="size")
    moves = [0] * 7
    assert problem.evaluate([[*moves, 0, 1, 2, 1, 1, 1], [*moves, 1, 0, 2, 2, 2, 2]]).ravel().tolist() == [1, 2]


def test_objectives_are_serialized_by_name_and_defaults_are_omitted():
    problem = IPD(objectives="Own, self-play")
    assert problem.options["objectives"] == ["own", "self_play"]
    assert IPD(**problem.options).objectives == problem.objectives
    assert IPD().options.keys() == {"memory", "rounds", "payoffs", "noise", "end_chance", "opponents"}
    assert problem.known_front() is None


def test_subclass_derives_custom_objectives_from_the_default_objectives():
    class TotalScoreIPD(IPD):
        objectives = (gameopt.maximize("total"),)

        def score(self, X):
            return super().score(X).sum(axis=1)

    problem = TotalScoreIPD(memory=1).with_options(opponents="always-cooperate")
    assert problem.evaluate(ALWAYS_DEFECT)[0] == [750]
    assert gameopt.optimize(problem, budget=100, seed=1).F[0] == [900]
