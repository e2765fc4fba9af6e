"""Every type of space works with the optimizers, the adapters, the store and studies."""

import random
from pathlib import Path

import numpy as np
import pytest
from deap import algorithms
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize

import gameopt
from gameopt.io.genome_files import tabulate_genomes
from gameopt.optimizers.registry import get_optimizer
from gameopt.plugins.registry import list_plugin_names
from tests.support.problems import STRUCTURED_SPACES, STYLES, TwoTargets, is_in_space

GENERAL_OPTIMIZERS = [name for name in list_plugin_names("optimizer") if name != "evolsim"]
THIRD_PARTY_OPTIMIZERS = ["pymoo.algorithms.soo.nonconvex.pso:PSO", "pymoo.algorithms.moo.nsga2:NSGA2"]
MIXED = STRUCTURED_SPACES["mixed"]


@pytest.mark.parametrize("genes", STRUCTURED_SPACES)
@pytest.mark.parametrize("name", GENERAL_OPTIMIZERS + THIRD_PARTY_OPTIMIZERS)
def test_optimizer_produces_only_valid_genomes(name, genes):
    problem = TwoTargets(genes=genes)
    result = gameopt.optimize(problem, name, budget=100, seed=0)
    assert is_in_space(genes, np.vstack([*problem.batches, result.X]))


@pytest.mark.parametrize("name", GENERAL_OPTIMIZERS)
def test_roles_coevolve_within_their_spaces(name):
    class TwoRoleGame(gameopt.MatchProblem):
        roles = {"left": STRUCTURED_SPACES["own parts"], "right": MIXED}
        objectives = (gameopt.maximize("lead"), gameopt.minimize("first"))
        default_pop_size = 6

        def match(self, a, b):
            played_pairs.append((a.copy(), b.copy()))
            return [a[0] - b[2], a[1]], [b[2] - a[0], b[0]]

    played_pairs = []
    gameopt.optimize(TwoRoleGame(), name, budget=80, seed=0)
    left_genomes, right_genomes = zip(*played_pairs, strict=True)
    assert is_in_space("own parts", left_genomes)
    assert is_in_space("mixed", right_genomes)
    assert TwoRoleGame().role_labels(1)[5:7] == ["order_4", "style"]


@pytest.mark.parametrize("genes", STRUCTURED_SPACES)
def test_adapters_check_and_gene_effects_use_only_valid_genomes(genes):
    problem = TwoTargets(genes=genes)
    pymoo_problem = gameopt.to_pymoo(problem)
    toolbox = gameopt.to_deap(problem)
    for operators in ({}, pymoo_problem.operators()):
        pymoo_result = minimize(pymoo_problem, NSGA2(pop_size=10, **operators), ("n_gen", 4), seed=1)
        assert is_in_space(genes, pymoo_problem.genomes(pymoo_result.X))
    random.seed(1)
    population, _ = algorithms.eaSimple(toolbox.population(n=10), toolbox, 0.9, 0.9, 4, verbose=False)
    gameopt.check(problem)
    assert gameopt.gene_effects(problem, population[:2]).any()
    assert is_in_space(genes, np.vstack([*problem.batches, population]))


@pytest.mark.parametrize("writes_report", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("genes", STRUCTURED_SPACES)
def test_stored_space_and_genome_file_round_trip(genes, writes_report):
    problem = TwoTargets(genes=genes)
    result = gameopt.optimize(problem, "nsga2", budget=60, seed=0)
    gameopt.save(result, "out", report=writes_report)
    problem_record = gameopt.load_result("out").problem
    assert type(problem_record.space).__module__.startswith("gameopt.")
    assert [problem_record.space.format(x) for x in result.X] == [problem.space.format(x) for x in result.X]
    gameopt.toolkit.write_csv(
        "a.csv",
        *tabulate_genomes(
            problem_record.space, problem_record.gene_labels, problem_record.objectives, result.X, result.F
        ),
    )
    assert (gameopt.read_genomes(problem, "a.csv") == result.X).all()


@pytest.mark.slow
def test_study_outputs_name_the_components():
    problems = [{"name": TwoTargets(genes=genes), "label": genes} for genes in ("mixed", "repaired")]
    definition = {"problems": problems, "optimizers": ["nsga2"], "seeds": 2, "budget": 30}
    study = gameopt.run_study(definition, "study", workers=1)
    assert "style=" in Path("study/report.html").read_text(encoding="utf-8")
    genome_texts = [row["genome"] for row in gameopt.load_study("study").fronts() if row["problem"] == "mixed"]
    assert genome_texts == [row["genome"] for row in study.fronts() if row["problem"] == "mixed"]
    assert genome_texts
    assert all(text.startswith("speed=") and any(f"style={style}" in text for style in STYLES) for text in genome_texts)


@pytest.mark.parametrize("genes", ["bits", "integers", "probabilities"])
@pytest.mark.parametrize("name", [*list_plugin_names("optimizer"), *THIRD_PARTY_OPTIMIZERS])
def test_first_batch_consists_of_the_initial_genomes(name, genes):
    problem = TwoTargets(genes="probabilities" if name == "evolsim" else genes)
    initial_X = problem.space.sample(100, np.random.default_rng(1))
    if name == "evolsim":
        initial_X = problem.space.normalize(initial_X).reshape(initial_X.shape)
    optimizer = get_optimizer(name, **({"sigma": 1e-9} if name == "cmaes" else {})).with_defaults(problem)
    X = optimizer.create_search(problem, np.random.default_rng(0), lambda n, rng, fill=None: initial_X[:n]).ask()
    if name == "cmaes":  # It sets the mean, and pycma enforces a minimum step size on integer genes.
        assert np.allclose(np.median(X, axis=0), initial_X[0])
    else:
        assert np.allclose(X, initial_X[: len(X)])
