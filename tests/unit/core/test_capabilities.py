"""A hook applies only to the scoring that it was written for."""

import numpy as np
import pytest

import gameopt
from gameopt.core.capabilities import get_proven_epsilon, resolve_capabilities
from gameopt_problems.dollar import Dollar
from gameopt_problems.ipd import IPD
from gameopt_problems.nash import Nash


class OneMaxProblem(gameopt.Problem):
    space = gameopt.Bits(4)
    objectives = [gameopt.maximize("value")]
    proven_epsilon = 0

    def score(self, X):
        return X.sum(axis=1)

    def score_in_detail(self, X):
        return gameopt.Details(X.sum(axis=1, keepdims=True), np.ones(X.shape))

    def known_front(self):
        return np.array([[4.0]])

    def remarks(self, genome):
        return ["All ones are best."]


class NegateMixin:
    def score(self, X):
        return -1.0 * X.sum(axis=1)


class ConstraintMixin:
    def constraints(self, X):
        return X.sum(axis=1) - 2


class MixinOverrideProblem(NegateMixin, OneMaxProblem):
    pass


class ScoreOneOverrideProblem(OneMaxProblem):
    def score_one(self, x):
        return -x.sum()


class EvaluateOverrideProblem(OneMaxProblem):
    def evaluate(self, X, seed=None):
        return -super().evaluate(X, seed)


class InstanceOverrideProblem(OneMaxProblem):
    def setup(self):
        self.score = lambda X: -1.0 * X.sum(axis=1)


class FrontOverrideProblem(OneMaxProblem):
    def known_front(self):
        return np.array([[4.0]])


class SiblingOverrideProblem(FrontOverrideProblem, MixinOverrideProblem):
    pass


@pytest.mark.parametrize(
    "cls",
    [
        MixinOverrideProblem,
        ScoreOneOverrideProblem,
        EvaluateOverrideProblem,
        InstanceOverrideProblem,
        SiblingOverrideProblem,
    ],
)
def test_replaced_scoring_drops_the_inherited_hooks(cls):
    result = gameopt.optimize(cls(), "guided", budget=200, seed=1)
    assert result.F.tolist() == [[0]]
    loaded_result = gameopt.load_result(gameopt.save(result, report=False))
    assert not {"known_front", "proven_epsilon", "usage"} & loaded_result.measurements.keys()
    assert "All ones are best." not in loaded_result.notes


def test_resolution_modifies_no_class():
    class NegatedProblem(OneMaxProblem):
        score = NegateMixin.score

    assert not NegatedProblem().has_usage
    assert not {"score_in_detail", "known_front", "usage"} & vars(NegatedProblem).keys()
    assert OneMaxProblem().has_usage


def test_abstract_base_hooks_apply_to_the_first_scoring_subclass():
    class EnumeratedFrontProblem(gameopt.Problem):
        space = gameopt.Bits(4)
        objectives = [gameopt.maximize("value")]
        proven_epsilon = 0

        def known_front(self):
            return gameopt.enumerate_front(self)[1]

    class ConstrainedProblem(ConstraintMixin, EnumeratedFrontProblem):
        score = OneMaxProblem.score
        constraints = ConstraintMixin.constraints

    assert resolve_capabilities(ConstrainedProblem()).has_known_front
    assert get_proven_epsilon(ConstrainedProblem()) == 0


@pytest.mark.parametrize(
    "overrides",
    [
        {"constraints": ConstraintMixin.constraints},
        {"space": gameopt.Bits(6)},
        {"objectives": [gameopt.minimize("value")]},
    ],
    ids=lambda overrides: next(iter(overrides)),
)
def test_changed_domain_drops_only_the_known_front(overrides):
    problem = type("Changed", (OneMaxProblem,), overrides)()
    assert problem.has_usage
    assert not resolve_capabilities(problem).has_known_front
    assert get_proven_epsilon(problem) == np.inf


def test_overridden_front_does_not_inherit_proven_epsilon():
    class FrontOverrideBenchmark(type(gameopt.get_problem("benchmark"))):
        def known_front(self):
            return np.zeros((1, 2))

    assert get_proven_epsilon(FrontOverrideProblem()) == get_proven_epsilon(FrontOverrideBenchmark()) == np.inf


@pytest.mark.parametrize("base", [IPD, Nash, type(gameopt.get_problem("benchmark"))])
@pytest.mark.parametrize("mixin", [ConstraintMixin, NegateMixin])
def test_modified_builtin_game_has_no_known_front(base, mixin):
    problem = type("Modified", (mixin, base), {})()
    assert problem.known_front() is None
    assert get_proven_epsilon(problem) == np.inf


@pytest.mark.parametrize("mixin", [ConstraintMixin, NegateMixin])
def test_modified_ipd_rejects_prove(mixin):
    with pytest.raises(gameopt.GameoptError, match="own scoring without constraints"):
        type("Modified", (mixin, IPD), {})(memory=1).prove(0)


def test_constraints_assigned_to_an_instance_are_enforced():
    problem = OneMaxProblem()
    problem.constraints = lambda X: X.sum(axis=1) - 2
    assert gameopt.optimize(problem, "guided", budget=200, seed=1).F.tolist() == [[2]]


def test_constraints_shadowed_by_the_base_order_are_rejected():
    class ConstrainedProblem(OneMaxProblem, ConstraintMixin):
        pass

    with pytest.raises(gameopt.GameoptError, match="List ConstraintMixin first"):
        gameopt.optimize(ConstrainedProblem, budget=10)


@pytest.mark.slow
def test_match_from_a_mixin_replaces_the_kernel_and_the_exploitability():
    class ConstantMatchMixin:
        def match(self, *networks):
            return [(1, 2)] * 3

    class ConstantPayoffProblem(ConstantMatchMixin, Dollar):
        pass

    assert not ConstantPayoffProblem().has_exploitability
    assert (ConstantPayoffProblem(opponents="yardstick").evaluate(np.zeros(33)) == [1, 2]).all()
    study_definition = {
        "problems": [ConstantPayoffProblem],
        "optimizers": [{"name": "random", "pop_size": 4}],
        "seeds": 1,
        "budget": 16,
    }
    assert not gameopt.run_study(study_definition, "study", workers=1, report=False).failures


def test_overridden_fixed_opponents_replace_the_inherited_opponents():
    class DefectorOpponentIPD(IPD):
        def field(self):
            return self.space.check("always-defect")

    problem = DefectorOpponentIPD(rounds=10)
    assert problem.evaluate("tit-for-tat").tolist() == [[9, 14]]
    assert gameopt.optimize(problem, "guided", budget=300, seed=1).F[0, 0] <= 10
