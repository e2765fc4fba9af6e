"""The `gan` problem."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, override

import numpy as np
from pydantic import BeforeValidator, Field

import gameopt
from gameopt import Array, GameoptError, Mixture
from gameopt.toolkit import resolve_capabilities
from gameopt_problems._shared.base import BuiltInProblem

BoundedFloat = Annotated[float, Field(ge=-1e100, le=1e100)]
PositiveFloat = Annotated[float, Field(gt=0, le=1e100)]

DEVIATIONS_IN_MARGIN = 4


def _parse_numbers(value: object) -> object:
    """Convert a file path, a scalar or an array to a list. None is returned unchanged."""
    if isinstance(value, str | Path):
        return gameopt.toolkit.read_numbers(value)
    return value if value is None else np.atleast_1d(np.asarray(value)).tolist()


class GAN(BuiltInProblem, gameopt.MatchProblem):
    """The GAN game: small neural generators against discriminators, on a line.

    A genome holds a generator and a discriminator, unless `two_populations` evolves them separately.

    Example:
        >>> problem = gameopt.get_problem("gan", bins=10)
        >>> problem.distributions(np.zeros(problem.n_var)).shape
        (1, 11)

    References:
        Penna (2021), "Very Hard Games", lecture notes, ETH Zürich.
    """

    means: Annotated[
        list[BoundedFloat],
        BeforeValidator(_parse_numbers),
        Field(min_length=1, description="The means of an equally weighted normal mixture."),
    ] = [-2, 0, 2]
    deviation: Annotated[PositiveFloat, Field(description="The standard deviation of each component.")] = 0.25
    samples: Annotated[
        Annotated[list[BoundedFloat], Field(min_length=2, max_length=10**6)] | None,
        BeforeValidator(_parse_numbers),
        Field(description="Target samples that replace the normal mixture: numbers, or a file path."),
    ] = None
    span: Annotated[
        tuple[BoundedFloat, BoundedFloat] | None,
        Field(description="The interval that the bins cover. Default: the data range plus a margin."),
    ] = None
    bins: Annotated[int, Field(ge=2, le=1000, description="The number of bins, excluding the overflow bin.")] = 60
    hidden: Annotated[int, Field(ge=1, le=200, description="The number of hidden nodes per network.")] = 6
    two_populations: Annotated[
        bool | None, gameopt.toolkit.optional("Evolve generators and discriminators as separate roles.")
    ] = None
    opponents: Annotated[
        Literal["population", "yardstick", "hall"],
        Field(description="The population, an exact best response, or the hall of fame."),
    ] = "hall"  # type: ignore[assignment]
    matches_each: ClassVar[int]  # type: ignore[misc]  # Not an option: its round robins are never sampled.

    name = "gan"
    report_module = f"{__package__}.report"
    symmetric = True
    yardstick_opponents = "yardstick"
    default_pop_size = 50
    default_budget = 20_000

    @override
    def setup(self) -> None:
        from .networks import compute_genome_length

        self.network_length = compute_genome_length(self.hidden)
        self.space = gameopt.Reals(2 * self.network_length, -1, 1)
        self.bin_edges = np.linspace(*self._compute_span(), self.bins + 1)
        self.real_distribution = self._compute_target_distribution()
        if self.evolves_opponents and "field" in self.shares:
            raise GameoptError(
                f"mix cannot combine 'field' (the exact best response) with other opponents, got mix={self.shares}."
            )
        if self.evolves_opponents:
            self.default_measure = "exploitability"
            self.default_optimizer = "de"
        if self.two_populations:
            self.roles = dict.fromkeys(("generator", "discriminator"), gameopt.Reals(self.network_length, -1, 1))
            self.objectives = [gameopt.maximize("payoff", "Payoff, of 2 for both")]
            self.reference_point = (0,)
        elif not self.evolves_opponents and "score_field" not in resolve_capabilities(self).obsolete_hooks:
            self.objectives = [gameopt.maximize("overlap", "1 − total variation")]
            self.reference_point = (0,)
        else:
            self.objectives = [
                gameopt.maximize("generator", "Its generator's payoff"),
                gameopt.minimize("discriminator", "Generators' payoff against its discriminator"),
            ]
            self.reference_point = (0, 2)

    def _compute_span(self) -> tuple[float, float]:
        """Return the interval that the bins cover: `span`, or the range of the data plus a margin."""
        data_points = self.samples or self.means
        margin = (
            DEVIATIONS_IN_MARGIN * self.deviation
            if self.samples is None
            else (max(data_points) - min(data_points)) / 10
        )
        lower_bound, upper_bound = self.span or (min(data_points) - margin, max(data_points) + margin)
        if not lower_bound < upper_bound:
            raise GameoptError(
                f"span={self.span!r} gives the bins the empty interval ({lower_bound:g}, {upper_bound:g}). "
                "Set span to (lower, upper) with lower < upper, or use distinct samples."
            )
        return lower_bound, upper_bound

    def _compute_target_distribution(self) -> Array:
        from scipy.special import ndtr

        if self.samples is None:
            bin_probabilities = np.diff(
                ndtr((self.bin_edges - np.array(self.means)[:, None]) / self.deviation).mean(axis=0)
            )
        else:
            bin_probabilities = np.histogram(self.samples, self.bin_edges)[0] / len(self.samples)
        return np.append(bin_probabilities, max(0, 1 - bin_probabilities.sum()))

    def distributions(self, X: Any) -> Array:
        """Compute the output distribution of each genome's generator.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            Probabilities with shape (n, bins + 1). The last column is the probability outside the bins.
        """
        from .networks import compute_distributions

        return compute_distributions(self.space.check(X)[:, : self.network_length], self.bins)

    def verdicts(self, X: Any) -> Array:
        """Compute the output of each genome's discriminator.

        Args:
            X: Genomes, as for `evaluate`.

        Returns:
            The probability that it classifies each bin as target data, with shape (n, bins + 1).
        """
        from .networks import compute_discriminator_outputs

        return compute_discriminator_outputs(self.spaces[-1].check(X)[:, -self.network_length :], self.bins)

    def _compute_generator_payoffs(self, generator_X: Array, discriminator_X: Array) -> Array:
        from .networks import compute_payoffs

        return compute_payoffs(self.distributions(generator_X), self.verdicts(discriminator_X), self.real_distribution)

    @override
    def payoff_table(self, A: Array, B: Array) -> Array:
        generator_payoffs = self._compute_generator_payoffs(A, B)
        if self.roles:
            return np.stack([generator_payoffs, 2 - generator_payoffs], axis=2)[..., None]
        scores = np.stack([generator_payoffs, self._compute_generator_payoffs(B, A).T], axis=2)
        return np.stack([scores, scores[:, :, ::-1]], axis=2)

    @override
    def round_robin(self, X: Array) -> Array:
        # The payoff is bilinear, so the mean over the opponents equals the payoff against their mean.
        distribution_errors = self.distributions(X) - self.real_distribution
        discriminator_outputs = self.verdicts(X)
        products = [
            distribution_errors * (discriminator_outputs.sum(axis=0) - discriminator_outputs),
            discriminator_outputs * (distribution_errors.sum(axis=0) - distribution_errors),
        ]
        return 1 + np.sum(products, axis=2).T / (len(X) - 1)

    @override
    def payoff(self, F: Array) -> Array:
        return F[..., 0] - F[..., 1] if self.n_obj == 2 else F[..., 0]

    @override
    def score_field(self, X: Array, role: int = 0) -> Array:
        from .networks import compute_max_generator_payoffs, compute_overlap

        if role:
            return 2 - compute_max_generator_payoffs(self.verdicts(X), self.real_distribution)[:, None]
        return compute_overlap(self.distributions(X), self.real_distribution)[:, None]

    @override
    def exploitability(self, *mixtures: Mixture) -> float:
        """Return the gains of a best-response generator and discriminator: their mean with roles, or else their sum."""
        from .networks import compute_max_generator_payoffs, compute_overlap

        generators = mixtures[0]
        discriminators = mixtures[-1]
        distribution = generators.weights @ self.distributions(generators.X)
        discriminator_outputs = discriminators.weights @ self.verdicts(discriminators.X)
        max_payoff = compute_max_generator_payoffs(discriminator_outputs[None], self.real_distribution)[0]
        return float(max_payoff - compute_overlap(distribution, self.real_distribution)) / len(self.spaces)

    @override
    def field_matches(self, role: int = 0) -> int:
        return 1

    @override
    def role_labels(self, role: int) -> list[str]:
        node_gene_names = [f"{name}{node + 1}" for name in ("slope", "centre", "weight") for node in range(self.hidden)]
        generator_labels = [f"G.{gene}" for gene in (*node_gene_names, "direct", "bias")]
        discriminator_labels = [f"D.{gene}" for gene in (*node_gene_names, "bias", "outside")]
        return (generator_labels, discriminator_labels)[role] if self.roles else generator_labels + discriminator_labels
