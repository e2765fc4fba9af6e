"""Mixed equilibria of the GAN game, computed by double oracle and sparsified by sampling."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import gameopt
from gameopt import Array

from .networks import compute_discriminator_outputs, compute_distributions, compute_overlap, compute_payoffs
from .problem import GAN

MAX_SAMPLE_SIZE = 2**16
ATTEMPTS_PER_SAMPLE_SIZE = 20
MAX_STEPS = 10_000
MAX_BUDGET = 10**9
HALL_OF_FAME_SIZE = 2000


@dataclass(frozen=True)
class Mixture:
    """A mixed strategy for each side: generators and discriminators, with their weights."""

    problem: GAN
    generators: Array
    discriminators: Array
    generator_weights: Array
    discriminator_weights: Array
    steps: tuple[float, ...] = ()
    overlaps: tuple[float, ...] = ()
    """The value of `overlap` after each of `steps` double-oracle steps."""

    @property
    def distribution(self) -> Array:
        """The weighted mean of the generators' distributions."""
        return self.generator_weights @ compute_distributions(self.generators, self.problem.bins)

    @property
    def overlap(self) -> float:
        """1 minus the total variation distance from the target distribution, on the problem's bins."""
        return float(compute_overlap(self.distribution, self.problem.real_distribution))

    @property
    def epsilon(self) -> float:
        """The maximum gain of either side from switching to one of `generators` or `discriminators`."""
        payoff_table = compute_payoffs(
            compute_distributions(self.generators, self.problem.bins),
            compute_discriminator_outputs(self.discriminators, self.problem.bins),
            self.problem.real_distribution,
        )
        payoff_by_generator = payoff_table @ self.discriminator_weights
        payoff_by_discriminator = self.generator_weights @ payoff_table
        mixture_payoff = self.generator_weights @ payoff_by_generator
        return float(max(payoff_by_generator.max() - mixture_payoff, mixture_payoff - payoff_by_discriminator.min()))


class GrowthInterruptedError(gameopt.Interrupted):
    """A `KeyboardInterrupt` during `grow`. `mixture` is the equilibrium at the time of the interrupt."""

    def __init__(self, result: gameopt.Result, mixture: Mixture) -> None:
        super().__init__(result)
        self.mixture = mixture


def grow(
    problem: GAN,
    steps: int = 60,
    optimizer: str | gameopt.Optimizer = "cmaes",
    budget: int = 1500,
    seed: int = 0,
    progress: Callable[[int], object] | None = None,
) -> Mixture:
    """Compute a mixed equilibrium by a run with two populations and the option `double_oracle`.

    Args:
        problem: The `GAN` problem to solve.
        steps: The approximate number of best responses that each side adds.
        optimizer: The optimizer that searches for each best response.
        budget: The number of evaluations per best response.
        seed: The random seed.
        progress: A callback that receives the number of completed steps.

    Returns:
        The equilibrium of the game restricted to the best responses.

    Raises:
        GameoptError: If `steps` or `budget` is out of range.
    """
    steps = gameopt.toolkit.whole_number(steps, "number of steps", 1, MAX_STEPS)
    budget = gameopt.toolkit.whole_number(budget, "budget", 1, MAX_BUDGET)
    double_oracle_problem = problem.with_options(
        two_populations=True, opponents="hall", double_oracle=budget, hall_of_fame=HALL_OF_FAME_SIZE
    )
    evaluations_per_step = 2 * budget

    def report_progress(evaluation_count: int) -> None:
        if progress:
            progress(min(steps, evaluation_count // evaluations_per_step))

    # Each search completes its last generation and so exceeds `budget`. One extra step compensates for that.
    total_budget = (steps + 1) * evaluations_per_step
    try:
        result = gameopt.optimize(
            double_oracle_problem, optimizer, budget=total_budget, seed=seed, progress=report_progress
        )
    except gameopt.Interrupted as interruption:
        mixture = _build_mixture(problem, interruption.result, evaluations_per_step)
        raise GrowthInterruptedError(interruption.result, mixture) from None
    return _build_mixture(problem, result, evaluations_per_step)


def _build_mixture(problem: GAN, result: gameopt.Result, evaluations_per_step: int) -> Mixture:
    generators, discriminators = (role_result.mixture for role_result in result.by_role.values())
    assert result.coevolution and result.coevolution.strategies
    mixtures_by_evaluation_count = result.coevolution.strategies.to_mixtures()
    overlaps = [
        compute_overlap(weights @ compute_distributions(X, problem.bins), problem.real_distribution)
        for X, weights in mixtures_by_evaluation_count.values()
    ]
    return Mixture(
        problem,
        generators.X,
        discriminators.X,
        generators.weights,
        discriminators.weights,
        steps=tuple(evaluation_count / evaluations_per_step for evaluation_count in mixtures_by_evaluation_count),
        overlaps=tuple(map(float, overlaps)),
    )


def thin(mixture: Mixture, epsilon: float = 0.05, seed: int = 0) -> Mixture:
    """Sparsify `mixture` by sampling increasingly many networks from each side, until they form an ε-equilibrium.

    Args:
        mixture: The result of `grow`.
        epsilon: The maximum gain from switching to any network of `mixture`.
        seed: The random seed.

    Returns:
        The mixture whose weights are the sample frequencies.

    Raises:
        GameoptError: If no sample of at most 65,536 networks reaches `epsilon`.
    """
    rng = np.random.default_rng(seed)
    sample_size = 1
    while sample_size <= MAX_SAMPLE_SIZE:
        for _ in range(ATTEMPTS_PER_SAMPLE_SIZE):
            candidate = replace(
                mixture,
                generator_weights=rng.multinomial(sample_size, mixture.generator_weights) / sample_size,
                discriminator_weights=rng.multinomial(sample_size, mixture.discriminator_weights) / sample_size,
            )
            if candidate.epsilon <= epsilon:
                return candidate
        sample_size += 1 + sample_size // 4
    raise gameopt.GameoptError(
        f"No sample of up to {MAX_SAMPLE_SIZE:,} networks reaches epsilon={epsilon:g}. Increase epsilon."
    )
