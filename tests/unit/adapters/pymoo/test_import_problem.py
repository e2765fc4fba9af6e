"""A pymoo problem retains its scores and constraints as a gameopt problem."""

from pathlib import Path
from typing import override

import numpy as np
import pytest
from pymoo.core import variable
from pymoo.core.evaluator import Evaluator
from pymoo.core.population import Population
from pymoo.core.problem import ElementwiseProblem
from pymoo.problems import get_problem
from pymoo.problems.multi.zdt import ZDT1
from pymoo.problems.single.traveling_salesman import TravelingSalesman

import gameopt
from gameopt.plugins.installed import find_installed_problem


class RecordingProblem(ElementwiseProblem):
    def __init__(self, **settings):
        super().__init__(**{"n_var": 3, "xl": 0, "xu": 4, "n_ieq_constr": 1} | settings)
        self.genomes = []

    @override
    def _evaluate(self, x, out, *args, **kwargs):
        self.genomes.append(x)
        out["F"] = x.sum()
        out["G"] = 2 - x.sum()


def sample_genomes(problem, genome_count=20):
    return problem.space.sample(genome_count, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("zdt1", "zdt5", "bnh", "g3", "g5", "sphere", "c1dtlz1", "convex_dtlz2")),
        ("dtlz2", {"n_var": 8, "n_obj": 5}),
        ("wfg4", {"n_var": 8, "n_obj": 2}),
        ("dascmop1", {"difficulty": 2}),
    ],
)
def test_scores_and_violations_equal_pymoo(name, options):
    problem = gameopt.get_problem(f"pymoo:{name}", **options)
    X = sample_genomes(problem)
    expected = Evaluator().eval(get_problem(name, **options), Population.new(X=X))
    assert np.array_equal(problem.evaluate(X), expected.get("F"))
    assert np.allclose(problem.violation(X), expected.get("CV")[:, 0], rtol=1e-12, atol=0)
    assert options.items() <= problem.options.items()


@pytest.mark.parametrize(("vtype", "type_code"), [(None, "f"), (float, "f"), (int, "i"), (bool, "b")])
def test_each_genome_is_evaluated_once_with_the_declared_vtype(vtype, type_code):
    pymoo_problem = RecordingProblem(vtype=vtype)
    problem = gameopt.from_pymoo(pymoo_problem)
    X = sample_genomes(problem)
    problem.evaluate(X)
    problem.violation(X)
    problem.violation(X[:5])
    problem.evaluate(X[:5])
    assert len(pymoo_problem.genomes) == 25
    assert {x.dtype.kind for x in pymoo_problem.genomes} == {type_code}
    assert np.array_equal(problem.constraint_values(X[::-1])[:, 0], 2 - X[::-1].sum(axis=1))


def test_mixed_variables_are_passed_as_python_types():
    class MixedVariableProblem(ElementwiseProblem):
        def __init__(self):
            variables = {
                "lid": variable.Binary(),
                "shape": variable.Choice(options=["box", "tube", None]),
                "ribs": variable.Integer(bounds=(1, 5)),
                "width": variable.Real(bounds=(-1, 2)),
            }
            super().__init__(vars=variables, n_ieq_constr=1)

        @override
        def _evaluate(self, x, out):
            assert [type(x[name]) for name in ("lid", "ribs", "width")] == [bool, int, float]
            out["F"] = x["ribs"] + (x["width"] - 1) ** 2 - x["lid"] - (x["shape"] == "tube")
            out["G"] = 3 - x["ribs"]

    result = gameopt.optimize(MixedVariableProblem, "ga", budget=1000, seed=1, pop_size=30)
    best_variables = result.problem.space.decode(result.X[0])
    assert (best_variables["lid"], best_variables["shape"], best_variables["ribs"]) == (True, "tube", 3)
    assert result.F[0, 0] == pytest.approx(1, abs=0.01)


def test_permutation_space_is_inferred_or_declared():
    corners = np.array([[0, 0], [1, 1], [0, 1], [1, 0]])
    assert gameopt.optimize(TravelingSalesman(corners), "random", budget=24, seed=1).F[0, 0] == 4
    permutation_problem = gameopt.from_pymoo(RecordingProblem(xl=None), space=gameopt.Permutation(3))
    assert (permutation_problem.evaluate(sample_genomes(permutation_problem)) == 3).all()
    with pytest.raises(gameopt.GameoptError, match="3 genes"):
        gameopt.from_pymoo(RecordingProblem(), space=gameopt.Reals(2))


@pytest.mark.parametrize(
    ("spec", "options", "reason"),
    [
        (RecordingProblem(xl=None), {}, "unbounded"),
        (RecordingProblem(xu=np.inf), {}, "unbounded"),
        (RecordingProblem(n_var=-1), {}, "n_var=-1.*number of variables"),
        (RecordingProblem(vtype=str), {}, "vtype"),
        (RecordingProblem(n_var=-1, vars={"depth": variable.Real()}), {}, "'depth' in RecordingProblem is unbounded"),
        ("pymoo:zdt11", {}, "zdt1"),
        ("pymoo:zdt1", {"n_vars": 3}, "n_var"),
        ("pymoo:zdt1", {"n_var": 10**12}, "n_var"),
        ("pymoo:wfg1", {}, "required"),
        (ZDT1(), {"n_var": 3}, "n_var"),
    ],
)
def test_invalid_problem_or_option_raises(spec, options, reason):
    with pytest.raises(gameopt.GameoptError, match=reason):
        gameopt.get_problem(spec, **options)


@pytest.mark.slow
def test_stored_result_resolves_its_pymoo_problem(cli):
    command = cli("run", "pymoo:zdt1", "--set", "n_var=10", "--budget", 200, "--out", "run")
    assert command.status == 0, command.err
    problem = find_installed_problem(gameopt.load_result("run").problem)
    assert (problem.name, problem.n_var) == ("pymoo:zdt1", 10)
    assert find_installed_problem(gameopt.optimize(ZDT1(n_var=5), budget=100).problem) is None


def test_fingerprint_depends_on_the_problem_but_not_on_its_caches():
    fingerprint = gameopt.toolkit.fingerprint
    problem = gameopt.get_problem("pymoo:bnh")
    expected = fingerprint(problem)
    problem.evaluate(sample_genomes(problem))
    problem.known_front()
    assert fingerprint(problem) == fingerprint(gameopt.get_problem("pymoo:bnh")) == expected
    assert fingerprint(gameopt.from_pymoo(ZDT1(5))) != fingerprint(gameopt.from_pymoo(ZDT1(6)))


PROBLEM_SOURCE = """
from pymoo.core.problem import Problem

class OffsetSum(Problem):
    def __init__(self):
        super().__init__(n_var=2, xl=0, xu=1)

    def _evaluate(self, X, out):
        out["F"] = X.sum(axis=1) + {}
"""


@pytest.mark.slow
def test_study_reruns_only_the_edited_problem():
    problems = [{"name": "offset_sum.py:OffsetSum"}, {"name": "pymoo:zdt1", "n_var": [3, 4]}]
    study_config = {"seeds": 1, "budget": 100, "problems": problems, "optimizers": [{"name": "random"}]}
    for offset, file_count in ((10, 3), (10, 3), (20, 4)):
        Path("offset_sum.py").write_text(PROBLEM_SOURCE.format(offset))
        study = gameopt.run_study(study_config, "study", workers=1, report=False)
        assert len(study.runs) == 3
        assert not study.failures
        assert len(list(Path("study/runs").glob("*.npz"))) == file_count
