"""Validates the settings of a run, and executes it in memory."""

import secrets
from collections.abc import Callable
from typing import Any

from gameopt.coevolution.problem import MatchProblem
from gameopt.coevolution.roles import create_population_views
from gameopt.core.errors import GameoptError, whole_number
from gameopt.core.problem import Problem
from gameopt.core.result import Result
from gameopt.optimizers.base import Optimizer
from gameopt.optimizers.registry import get_optimizer
from gameopt.parallel.batch_evaluation import use_workers
from gameopt.plugins.registry import get_problem

from .driver import Run, select_policy_class
from .stopping import Generation, StoppingCriteria
from .surrogate.policy import SurrogatePolicy
from .warm_start import WarmStart, load_warm_start

MAX_BUDGET = 10**10
TIMED_BUDGET_FACTOR = 25
"""Multiplies the default budget of a surrogate run that has a time limit, so that the time limit ends the search."""
MAX_SEED = 2**63 - 1
RANDOM_SEED_BOUND = 10**6
MAX_POPULATION_GENES = 10**8


def resolve_optimizer(problem: Problem, optimizer: object, /, **options: object) -> Optimizer:
    """Return `get_optimizer(optimizer, **options)`. If `optimizer` is None, use the default of `problem`."""
    if optimizer is None:
        optimizer = problem.default_optimizer or ("nsga2" if problem.n_obj > 1 else "ga")
    return get_optimizer(optimizer, **options)


def configure_optimizer(optimizer: Optimizer, problem: Problem) -> Optimizer:
    """Return `optimizer` with its defaults for `problem`. Raise `GameoptError` if it does not support `problem`."""
    if isinstance(problem, MatchProblem) and problem.roles:  # Each role's search resolves its own defaults.
        for view in create_population_views(problem):
            configure_optimizer(optimizer, view)
        return optimizer
    configured_optimizer = optimizer.with_defaults(problem)
    incompatibility_reason = configured_optimizer.refusal(problem)
    pop_size = getattr(configured_optimizer, "pop_size", None)
    if pop_size and pop_size * problem.n_var > MAX_POPULATION_GENES:
        incompatibility_reason = (
            f"pop_size={pop_size} with n_var={problem.n_var} exceeds {MAX_POPULATION_GENES:,} genes"
        )
    if pop_size and pop_size < problem.min_rows:
        incompatibility_reason = f"a match requires {problem.min_rows} genomes, got pop_size={pop_size}"
    if incompatibility_reason:
        raise GameoptError(f"{configured_optimizer.name} cannot take {problem.name}: {incompatibility_reason}.")
    return configured_optimizer


def create_run(
    problem: Problem,
    optimizer: Optimizer,
    budget: int | None,
    seed: int | None,
    criteria: StoppingCriteria,
    warm_start: WarmStart,
) -> Run:
    """Validate the settings of a run, and resolve the defaults of `budget`, `seed` and the optimizer's options."""
    if budget is None:
        is_timed_surrogate = criteria.time_limit and select_policy_class(problem) is SurrogatePolicy
        budget = min(problem.default_budget * (TIMED_BUDGET_FACTOR if is_timed_surrogate else 1), MAX_BUDGET)
    budget = whole_number(budget, "budget", 1, MAX_BUDGET)
    seed = secrets.randbelow(RANDOM_SEED_BOUND) if seed is None else whole_number(seed, "seed", 0, MAX_SEED)
    criteria.validate_for(problem)
    warm_start.validate_budget(budget)
    return Run(problem, configure_optimizer(optimizer, problem), budget, seed, criteria, warm_start)


def optimize(
    problem: object,
    optimizer: object = None,
    *,
    budget: int | None = None,
    seed: int | None = None,
    initial: Any = None,
    time_limit: float | None = None,
    target: float | None = None,
    callback: Callable[[Generation], object] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
    **options: object,
) -> Result:
    """Run an optimizer on a problem, and return its Pareto front.

    Args:
        problem: Any `spec` that `get_problem` accepts.
        optimizer: Any `spec` that `get_optimizer` accepts. Default: the problem's.
        budget: The number of genomes to evaluate. Default: the problem's.
        seed: The random seed. Default: a random one, which the result records.
        initial: Genomes, a result, a results directory or a genome file. They are evaluated first, and seed the first
            population.
        time_limit: The seconds after which the run ends with its current generation.
        target: A hypervolume, or a value of the only objective, at which the run ends.
        callback: Called with each `Generation`. It stops the run by returning True.
        workers: The number of processes that evaluate genomes. The result does not depend on it.
        scheduler: The address of a Dask scheduler whose workers evaluate the genomes.
        progress: Called with the evaluation count after each batch.
        **options: The optimizer's options.

    Returns:
        The non-dominated genomes `X` among all that were evaluated, their scores `F`, and the run's history. On a
        coevolving problem the front is that of the last generation.

    Raises:
        GameoptError: If an argument is invalid, the optimizer does not support the problem, or the problem returns
            invalid scores.
        Interrupted: On Ctrl-C. It holds the partial result.

    Example:
        >>> result = gameopt.optimize("ipd", "nsga2", budget=200, seed=1, pop_size=20)
        >>> result.evaluations, result.X.shape[1], result.F.shape[1]
        (200, 70, 2)
    """
    problem = get_problem(problem)
    warm_start = load_warm_start(problem, initial)
    criteria = StoppingCriteria(time_limit, target, callback)
    run = create_run(problem, resolve_optimizer(problem, optimizer, **options), budget, seed, criteria, warm_start)
    with use_workers(workers, scheduler):
        return run.execute(progress)
