"""Gene effects of problems whose sensitivities are known."""

import numpy as np
import pytest

import gameopt


def test_effects_of_a_linear_function_are_its_coefficients():
    problem = gameopt.as_problem(gameopt.Reals(3, 0, 10), [gameopt.maximize("f")])(lambda x: x @ [1, 0, -3])
    assert gameopt.gene_effects(problem, [[10, 5, 5]])[0, :, 0] == pytest.approx([1, 0, 3])


def test_unused_genes_have_no_effect():
    problem = gameopt.get_problem("ipd", opponents=["pavlov"])
    X = problem.space.sample(3, np.random.default_rng(0))
    effects = gameopt.gene_effects(problem, X)
    assert effects.any()
    assert not effects[problem.usage(X) == 0].any()
