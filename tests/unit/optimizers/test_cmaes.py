"""CMA-ES's restarts and its coevolution."""

import numpy as np

import gameopt


def test_restarts_on_a_plateau_and_is_repeatable_in_high_dimensions():
    class ConstantProblem(gameopt.Problem):
        space = gameopt.Reals(310)
        objectives = (gameopt.minimize("cost"),)

        def score(self, X):
            return np.zeros(len(X))

    first_result, second_result = (gameopt.optimize(ConstantProblem(), "cmaes", budget=300, seed=0) for _ in range(2))
    assert "restarts after" in first_result.notes[0]
    assert (first_result.X == second_result.X).all()


def test_restarts_do_not_depend_on_the_scale_of_the_objective():
    def optimize_sphere(factor):
        decorator = gameopt.as_problem(gameopt.Reals(2, -1, 1), [gameopt.minimize("f")], batch=True)
        return gameopt.optimize(decorator(lambda X: factor * (1 + (X**2).sum(axis=1))), "cmaes", budget=900, seed=1)

    unscaled_result, downscaled_result, upscaled_result = map(optimize_sphere, (1, 2.0**-40, 2.0**40))
    assert "tolfun" in unscaled_result.notes[0]
    assert unscaled_result.notes == downscaled_result.notes == upscaled_result.notes
    assert np.array_equal(unscaled_result.history.best * 2.0**-40, downscaled_result.history.best)


def test_coevolves_a_single_gene():
    class DemandGame(gameopt.MatchProblem):
        space = gameopt.Reals(1, 0, 1)

        def match(self, a, b):
            return (a[0], b[0]) if a[0] + b[0] <= 1 else (0, 0)

    result = gameopt.optimize(DemandGame(), "cmaes", seed=1)
    assert 0.3 < result.X[0, 0] < 0.7
