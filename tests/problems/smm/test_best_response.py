"""Best responses and exploitability, checked against enumeration of all policies."""

from itertools import product

import numpy as np
import pytest

import gameopt
from gameopt import Mixture
from gameopt.games import Machine, classic_strategy
from gameopt_problems.smm import SMM, best_response
from gameopt_problems.smm.best_response import compute_best_response
from gameopt_problems.smm.rules import Scoring
from tests.support.matrix_games import DILEMMA
from tests.support.reference import reference_smm

MIXTURE_WEIGHTS = np.array([0.5, 0.3, 0.2])
ALWAYS_DEFECT = Mixture(np.array([[0, 1] * 5]), np.ones(1))


def enumerate_policies():
    """Yield every pure policy for three rounds of two actions, as a machine with a state per history and action."""
    for policy in product((0, 1), repeat=7):
        states = [2 * node + action for node, action in enumerate(policy)]
        transitions = np.zeros((2, 14, 14))
        for opponent_action, state in product((0, 1), range(14)):
            transitions[opponent_action, state, states[min(state // 2 * 2 + 1 + opponent_action, 6)]] = 1
        yield np.eye(14)[states[0]], transitions


def compute_reference_exploitability(problem, row_X, column_X, weights):
    def compute_payoff(player_index, machine, opponents):
        machine_pairs = [(machine, opponent) if player_index == 0 else (opponent, machine) for opponent in opponents]
        frequency_tables = [
            reference_smm.compute_outcome_frequencies(*pair, 3, problem.scoring) for pair in machine_pairs
        ]
        return weights @ [(frequencies * problem.game.payoffs[player_index]).sum() for frequencies in frequency_tables]

    populations = [[reference_smm.decode_machine(x, problem.states) for x in X] for X in (row_X, column_X)]
    gains = []
    for player_index, (machines, opponents) in enumerate([populations, populations[::-1]]):
        baseline_payoff = weights @ [compute_payoff(player_index, machine, opponents) for machine in machines]
        gains.append(
            max(compute_payoff(player_index, policy, opponents) for policy in enumerate_policies()) - baseline_payoff
        )
    return np.mean(gains)


@pytest.mark.parametrize("machine_count", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("scoring", ["exact", "mean-field"])
@pytest.mark.parametrize(("game", "states"), [("chicken", 2), ("battle-of-the-sexes", 3)])
def test_exploitability_matches_enumeration(game, states, scoring, machine_count, monkeypatch):
    problem = SMM(game=game, states=states, rounds=3, scoring=scoring)
    X = problem.space.sample(machine_count, np.random.default_rng(machine_count)) ** 3
    row_X = X[:, problem.sides[0].genes]
    column_X = X[:, problem.sides[-1].genes]
    weights = MIXTURE_WEIGHTS[:machine_count] / MIXTURE_WEIGHTS[:machine_count].sum()
    expected = compute_reference_exploitability(problem, row_X, column_X, weights)
    gain = problem.reply_gain(Mixture(X, weights))
    assert gain.exact == (scoring == "exact" or machine_count == 1)
    assert gain.payoff == pytest.approx(expected) if gain.exact else gain.payoff >= expected - 1e-12
    role_problem = problem.with_options(two_populations=True)
    assert role_problem.exploitability(Mixture(row_X, weights), Mixture(column_X, weights)) == pytest.approx(
        gain.payoff
    )
    monkeypatch.setattr(best_response, "MAX_BELIEFS", 1)
    gain_bound = problem.reply_gain(Mixture(X, weights))
    assert gain_bound.payoff == pytest.approx(expected) if gain_bound.exact else gain_bound.payoff >= expected - 1e-12


@pytest.mark.parametrize("states", [2, 3])
def test_best_response_is_the_maximum_over_all_policies(states):
    problem = SMM(game="battle", states=states)
    genome = problem.space.sample(1, np.random.default_rng(states))[0] ** 3
    start_distribution, transitions = reference_smm.decode_machine(genome, states)
    state_actions = np.arange(states) % 2

    def compute_value(policy, belief, history):
        action = policy[int("1" + history, 2) - 1]
        future_value = sum(
            compute_value(
                policy,
                (belief * (state_actions == observed_action)) @ transitions[action],
                f"{history}{observed_action}",
            )
            for observed_action in range(2 * (len(history) < 2))
        )
        return belief @ problem.game.payoffs[0][action, state_actions] + future_value

    expected = max(compute_value(policy, start_distribution, "") for policy in product((0, 1), repeat=7)) / 3
    (side,) = problem.sides
    arguments = [problem.machine(genome, side)], np.ones(1), side
    assert compute_best_response(*arguments, Scoring.EXACT, 3) == (pytest.approx(expected), True)
    limit_payoff = compute_best_response(*arguments, Scoring.LIMIT, 1).payoff
    assert limit_payoff == pytest.approx(compute_best_response(*arguments, Scoring.EXACT, 3000).payoff, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("tit-for-tat", (3 + 3 + 3 + 5) / 4), ("random", 3), ("tit-for-two-tats", (5 + 3 + 5 + 5) / 4)],
)
def test_best_response_to_a_classic_matches_a_manual_calculation(name, expected):
    (side,) = SMM(game=DILEMMA).sides
    machine = classic_strategy(name, DILEMMA, 4)
    assert compute_best_response([machine], np.ones(1), side, Scoring.EXACT, 4) == (expected, True)


@pytest.mark.parametrize(("payoff_scale", "payoff_offset"), [(1e-12, 0), (1e12, 5), (1, 1e12)])
def test_best_response_is_equivariant_under_affine_payoff_transformations(payoff_scale, payoff_offset):
    payoff_matrix = np.array([[3, 1], [4, 2]])
    machine = Machine.from_rows(np.random.default_rng(0).dirichlet([1, 1], 5), 2)
    original_payoff, transformed_payoff = (
        compute_best_response([machine], np.ones(1), SMM(game=game).sides[0], Scoring.LIMIT, 1).payoff
        for game in (payoff_matrix, payoff_scale * (payoff_matrix + payoff_offset))
    )
    assert transformed_payoff / payoff_scale - payoff_offset == pytest.approx(original_payoff, abs=1e-3)


def test_exploitability_is_the_default_metric_only_if_it_is_exact():
    assert SMM().exploitability(ALWAYS_DEFECT) == 0
    for options in ({}, {"hall_of_fame": 20}, {"rounds": 99}, {"two_populations": True}, {"scoring": "mean-field"}):
        assert SMM(**options).default_measure == "exploitability"
    for options in ({"rounds": 99, "hall_of_fame": 5}, {"rounds": 99, "states": 3}, {"scoring": "limit", "states": 3}):
        assert SMM(**options).default_measure == "cross_play"
    assert SMM(opponents="classic").default_measure == ""
    assert not SMM(opponents="classic").has_exploitability
    with pytest.raises(gameopt.GameoptError, match="exploitability needs opponents='population'"):
        SMM(opponents="classic").exploitability(ALWAYS_DEFECT)


@pytest.mark.parametrize("epsilon", [0.1, 1e-10, 1e-200])
def test_limit_response_accounts_for_rare_transitions(epsilon, monkeypatch):
    problem = SMM(scoring="limit")
    eventual_defector = [1, 0, 1, epsilon, 0, 1, 1, epsilon, 0, 1]
    eventual_cooperator = [0, 1, 1, 0, epsilon, 1, 1, 0, epsilon, 1]
    mixtures = [Mixture(np.array([genome]), np.ones(1)) for genome in (eventual_defector, eventual_cooperator)]
    assert [problem.reply_gain(mixture) for mixture in mixtures] == [(0, True), (pytest.approx(1), True)]
    monkeypatch.setattr(best_response, "MAX_ENUMERATED_RESPONSES", 0)
    gain_bounds = [problem.reply_gain(mixture) for mixture in mixtures]
    assert [(bound.exact, bound.payoff >= expected_gain - 1e-9) for expected_gain, bound in enumerate(gain_bounds)] == [
        (False, True)
    ] * 2


def test_limit_response_approximates_that_of_a_long_match():
    game = np.random.default_rng(0).normal(size=(2, 2, 2))
    problem = SMM(game=game, scoring="limit")
    for genome in problem.space.sample(3, np.random.default_rng(1)):
        mixture = Mixture(genome[None], np.ones(1))
        expected = SMM(game=game, rounds=2000).exploitability(mixture)
        assert problem.reply_gain(mixture) == (pytest.approx(expected, abs=3e-3), True)
