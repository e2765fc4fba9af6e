"""Options are validated and read-only, and cannot shadow a member of the framework."""

import numpy as np
import pytest

import gameopt


class OneMaxProblem(gameopt.Problem):
    space = gameopt.Bits(4)
    objectives = [gameopt.maximize("value")]

    def score(self, X):
        return X.sum(axis=1)


@pytest.mark.parametrize(
    ("base", "name"),
    [
        (OneMaxProblem, "matches"),
        (OneMaxProblem, "rng"),
        (OneMaxProblem, "options"),
        (gameopt.MatchProblem, "payoff"),
        (gameopt.Optimizer, "start"),
    ],
)
@pytest.mark.parametrize("is_option", [True, False])
def test_value_cannot_shadow_a_framework_member(base, name, is_option):
    cls = type("Game", (base,), {name: 10, "__annotations__": {name: int} if is_option else {}})
    with pytest.raises(gameopt.GameoptError, match=f"'{name}'.*Rename"):
        cls()


def test_setup_cannot_shadow_a_framework_member():
    class ShadowingProblem(OneMaxProblem):
        def setup(self):
            self.constraints = [2, 3]

    with pytest.raises(gameopt.GameoptError, match=r"'constraints'.*Rename"):
        ShadowingProblem()


def test_unreserved_option_names_are_accepted():
    class UnreservedOptionProblem(OneMaxProblem):
        n_var: int = 4
        keys: int = 1
        self: int = 2

    assert UnreservedOptionProblem(self=5).with_options(keys=3).options == {"n_var": 4, "keys": 3, "self": 5}
    with pytest.raises(gameopt.GameoptError, match="n_var=5"):
        UnreservedOptionProblem(n_var=5)


def test_options_are_read_only():
    problem = gameopt.get_problem("ipd")
    with pytest.raises(gameopt.GameoptError, match="read-only"):
        problem.rounds = 10
    assert problem.with_options(rounds=10, opponents=["always-defect"]).evaluate("D" * 70).tolist() == [[10, 10]]


class RequiredOptionProblem(OneMaxProblem):
    rounds: int
    noise: float = 0.0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "The option 'rounds' is required"),
        ({"ronds": 1}, "Unknown option 'ronds'. Did you mean 'rounds'"),
        ({"rounds": "many"}, "Invalid option 'rounds': .* but got 'many'"),
        ({"rounds": 1, "noise": np.nan}, "Invalid option 'noise': .* but got nan"),
    ],
)
def test_error_names_the_invalid_option(options, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        RequiredOptionProblem(**options)


def test_one_option_is_validated_independently_of_the_others():
    assert RequiredOptionProblem.get_option_error("noise", 0.5) is None
    assert RequiredOptionProblem.get_option_error("noise", "high").option == "noise"
