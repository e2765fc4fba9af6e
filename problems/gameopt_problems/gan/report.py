"""The report module of `gan`."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from gameopt import Array, Mixture, Result
from gameopt.games import maximin
from gameopt.report import Picture, Section
from gameopt.toolkit import legend_below, new_figure, series_style, styled
from gameopt_problems._shared.text import describe_opponents, describe_yardstick, format_count

from .networks import compute_overlap
from .problem import GAN


def describe_game(problem: GAN) -> str:
    """Return a description of the two networks, their payoff and their opponents."""
    target_text = (
        f"{len(problem.samples):,} samples" if problem.samples else f"a mixture of {len(problem.means)} normals"
    )
    encoding_text = "Generators and discriminators evolve apart" if problem.roles else "A genome holds one of each"
    best_response_text = "the best possible opponent"
    return (
        f"The GAN game. A generator network tries to imitate a real distribution on a line, here {target_text}. A "
        "discriminator network tries to tell generated values from real ones. Against the best possible discriminator, "
        "a generator earns its overlap with the real distribution: 1 minus their total variation distance, so 1 is "
        f"perfect.\n\n{encoding_text}. Each genome plays {describe_opponents(problem, best_response_text)}. "
        f"{describe_yardstick(problem, best_response_text)}"
    )


@styled
def plot_distributions(problem: GAN, distributions: Mapping[str, Array], ax: Axes | None = None) -> Axes:
    """Draw `distributions` over the target distribution, labeled by name and overlap, and return the axes."""
    ax = ax or new_figure(5.6, 3.6)[1]
    ax.stairs(problem.real_distribution[:-1], problem.bin_edges, fill=True, color="#d5d5d5", label="Real")
    for index, (name, distribution) in enumerate(distributions.items()):
        style = {key: value for key, value in series_style(index).items() if key != "marker"}
        label = f"{name} ({compute_overlap(distribution, problem.real_distribution):.3f})"
        ax.stairs(distribution[:-1], problem.bin_edges, linewidth=1.2, label=label, **style)
    ax.set(xlabel="Value", ylabel="Probability per bin")
    legend_below(ax)
    return ax


def _plot_discriminator_output(problem: GAN, discriminators: Mixture) -> Picture:
    figure, ax = new_figure(5.6, 2.8)
    mean_output = discriminators.weights @ problem.verdicts(discriminators.X)
    ax.stairs(mean_output[:-1], problem.bin_edges, baseline=None, color="black")
    ax.set(xlabel="Value", ylabel="Probability of “real”", ylim=(-0.03, 1.03))
    return Picture("verdict", figure, "The mean verdict of the run's discriminators. A flat one cannot be exploited.")


def build_sections(problem: GAN, result: Result) -> list[Section]:
    """Return the conclusion, and a section on the distributions that the generators of `result` produce."""
    best_distribution = problem.distributions(result.comparable_front()[0][0])[0]
    distributions_by_label = {"Best generator": best_distribution}
    if result.coevolution and "population" in problem.shares and not problem.roles:
        final_X = result.coevolution.X
        weights, _ = maximin(problem.against(final_X, final_X)[:, :, 0])
        distributions_by_label["Equilibrium of the last generation"] = weights @ problem.distributions(final_X)
    discriminator_figures = []
    best_overlap = compute_overlap(best_distribution, problem.real_distribution)
    conclusion = f"The best generator's overlap with the real distribution is {best_overlap:.3f}."
    if result.coevolution and result.coevolution.strategies:
        mixtures = [role_result.mixture for role_result in result.by_role.values()] or [result.mixture]
        mixture_distribution = mixtures[0].weights @ problem.distributions(mixtures[0].X)
        distributions_by_label["The run's mixture"] = mixture_distribution
        discriminator_figures.append(_plot_discriminator_output(problem, mixtures[-1]))
        mixture_overlap = compute_overlap(mixture_distribution, problem.real_distribution)
        conclusion += (
            f" The run's strategy is a mixture of {format_count(len(mixtures[0].X), 'generator')}, with an overlap of "
            f"{mixture_overlap:.3f}. Its exploitability is {problem.exploitability(*mixtures):.3f}."
        )
    population_text = "the last generation" if result.coevolution else "the run"
    caption = (
        "What the generators produce, over the real distribution. In brackets is their overlap with it. The best "
        f"generator is the one of {population_text} with the most overlap."
    )
    distribution_figure = Picture("distributions", plot_distributions(problem, distributions_by_label).figure, caption)
    return [
        Section("conclusion", "", [conclusion]),
        Section("distributions", "Distributions", [distribution_figure, *discriminator_figures]),
    ]
