"""The incrementally updated equilibrium of a hall of fame, checked against its full payoff tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gameopt
from gameopt.coevolution import hall_equilibrium
from gameopt.coevolution.hall_of_fame import HallOfFame


def build_matrix_game(first_payoffs, second_payoffs, has_roles, hall_size):
    """Return a game whose genome is an index into the payoff tables. Each table has its own player as rows."""
    index_space = gameopt.Reals(1, 0, len(first_payoffs))

    class MatrixGameProblem(gameopt.MatchProblem):
        space = index_space
        roles = {"first": index_space, "second": index_space} if has_roles else {}
        symmetric = not has_roles

        def match_batch(self, A, B):
            rows = A[:, 0].astype(int)
            columns = B[:, 0].astype(int)
            return first_payoffs[rows, columns], second_payoffs[columns, rows]

    return MatrixGameProblem(hall_of_fame=hall_size)


def build_tables(payoffs, is_zero_sum, has_roles):
    first_payoffs, second_payoffs = payoffs
    if has_roles:
        return first_payoffs, -first_payoffs.T if is_zero_sum else second_payoffs
    return (first_payoffs - first_payoffs.T,) * 2 if is_zero_sum else (first_payoffs, first_payoffs)


def add_member(hall, game, index):
    hall.add_champions([np.array([float(index)])] * len(game.spaces))


@given(
    st.integers(0, 10**6),
    st.booleans(),
    st.booleans(),
    st.sampled_from([2, 4, 10**6]),
    st.sampled_from([1, 2, 5, 20]),
    st.sampled_from([1e-9, 1, 1e9]),
)
def test_weights_are_an_equilibrium_after_each_insertion(seed, is_zero_sum, has_roles, level_count, hall_size, unit):
    payoffs = np.random.default_rng(seed).integers(0, level_count, (2, 20, 20)) / level_count * unit
    tables = build_tables(payoffs, is_zero_sum, has_roles)
    game = build_matrix_game(*tables, has_roles, hall_size)
    hall = HallOfFame(game)
    members = [[] for _ in game.spaces]
    for index in range(20):
        add_member(hall, game, index)
        mixtures = hall.get_mixtures()
        for role, mixture in enumerate(mixtures):
            members[role] = hall._members[role][:, 0].astype(int)
            opponent = mixtures[role - 1]
            support = mixture.X[:, 0].astype(int)
            expected_payoffs = tables[role][:, opponent.X[:, 0].astype(int)] @ opponent.weights
            assert index in members[role] and len(members[role]) == min(index + 1, hall_size)
            assert mixture.weights.sum() == pytest.approx(1) and (np.diff(support) > 0).all()
            assert expected_payoffs[members[role]].max() <= mixture.weights @ expected_payoffs[support] + 1e-7 * unit


@pytest.mark.parametrize("has_roles", [False, True])
@pytest.mark.parametrize("level_count", [3, 10**6])
def test_zero_sum_insertion_needs_few_pivots_and_no_linear_program(monkeypatch, has_roles, level_count):
    member_count = 100
    payoffs = np.random.default_rng(0).integers(0, level_count, (2, member_count, member_count)) / level_count
    tables = build_tables(payoffs, True, has_roles)
    game = build_matrix_game(*tables, has_roles, member_count)
    pivot_calls = []
    pivot_variable = hall_equilibrium._Basis._pivot_variable
    monkeypatch.setattr(
        hall_equilibrium._Basis,
        "_pivot_variable",
        lambda *arguments: pivot_calls.append(1) or pivot_variable(*arguments),
    )
    monkeypatch.setattr(hall_equilibrium, "solve_equilibrium", lambda tables: pytest.fail("solved from scratch"))
    hall = HallOfFame(game)
    min_pivots_from_scratch = 0  # A solver that starts from scratch needs one pivot for each member of the support.
    for index in range(member_count):
        add_member(hall, game, index)
        min_pivots_from_scratch += sum(len(mixture.X) for mixture in hall.get_mixtures())
    mixture = hall.get_mixtures()[0]
    guaranteed_payoff = (mixture.weights @ tables[0][mixture.X[:, 0].astype(int)]).min()
    assert guaranteed_payoff == pytest.approx(gameopt.games.maximin(tables[0])[1], abs=1e-8)
    assert len(pivot_calls) < min_pivots_from_scratch


def test_interrupted_insertion_retains_the_previous_mixture(monkeypatch):
    rock_paper_scissors = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    game = build_matrix_game(rock_paper_scissors, rock_paper_scissors, False, 1)
    hall = HallOfFame(game)
    add_member(hall, game, 0)

    def raise_interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("gameopt.coevolution.hall_of_fame.update_equilibrium", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        add_member(hall, game, 1)
    (mixture,) = hall.get_mixtures()
    assert mixture.X.tolist() == [[0]] and mixture.weights.tolist() == [1]


@pytest.mark.parametrize("has_roles", [False, True])
def test_new_member_that_is_a_strict_equilibrium_replaces_the_previous_one(has_roles):
    coordination_payoffs = np.diag([1.0, 2.0])
    game = build_matrix_game(coordination_payoffs, coordination_payoffs, has_roles, 5)
    hall = HallOfFame(game)
    add_member(hall, game, 0)
    add_member(hall, game, 1)
    assert all(mixture.X.tolist() == [[1]] for mixture in hall.get_mixtures())


@given(st.integers(0, 10**6), st.integers(1, 6), st.booleans(), st.booleans())
def test_solution_from_scratch_is_an_equilibrium(seed, member_count, is_zero_sum, has_roles):
    payoffs = np.random.default_rng(seed).integers(0, 4, (2, member_count, member_count)) * 1e-7
    tables = build_tables(payoffs, is_zero_sum, has_roles)[: 1 + has_roles]
    weights = hall_equilibrium.solve_equilibrium(tables)
    for table, role_weights, opponent_weights in zip(tables, weights, weights[::-1], strict=True):
        assert (table @ opponent_weights).max() <= role_weights @ table @ opponent_weights + 1e-14
