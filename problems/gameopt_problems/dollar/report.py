"""The report module of `dollar`."""

from itertools import combinations, islice

import numpy as np
from matplotlib.axes import Axes

from gameopt import Array, Result
from gameopt.report import Picture, Section, Shown, Table
from gameopt.toolkit import COLOURS, gene_axis, gene_figure, legend_below, new_figure, series_style, zeroed
from gameopt_problems._shared.base import ReportItem, ResultsByOptimizer
from gameopt_problems._shared.text import describe_opponents, describe_yardstick, format_count

from .matches import record_bids
from .problem import Dollar
from .rules import build_reference_bidders

TOP_NETWORK_COUNT = 5
MAX_TABLE_MATCHES = 10
PLOTTED_NETWORK_COUNT = 12
MAX_PLOTTED_ROUNDS = 3000


def describe_game(problem: Dollar) -> str:
    """Return the rules of `problem`, and a description of a genome's opponents."""
    subsidy_text = (
        f" A subsidy also pays bids that total up to {1 + problem.subsidy:g} and lie within {problem.subsidy:g} of the "
        "equal split."
    )
    reference_opponents = (
        "copies of itself, for half of the score, and four fixed bidders (fair, greedy, meek and reactive)"
    )
    fixed_opponents = (
        "eight fixed bidders that shift their bids" if problem.opponents == "shifting" else reference_opponents
    )
    return (
        f"Divide the dollar. In each of {format_count(problem.rounds, 'round')}, {problem.players} players bid for a "
        f"share of one dollar. If the bids total at most 1, each is paid its bid."
        f"{subsidy_text if problem.subsidy else ''} "
        "Otherwise nobody is paid.\n\n"
        "A genome is a neural network that bids from the last two rounds. It seeks a high payoff per round, and a low "
        f"spread between the highest and the lowest bid. It plays {describe_opponents(problem, fixed_opponents)}. "
        f"{describe_yardstick(problem, reference_opponents)}"
    )


def _rank_networks(result: Result) -> Array:
    """Return the final population of a coevolutionary run, or otherwise the front, by descending payoff."""
    population = result.coevolution or result
    return population.X[np.argsort(-population.F[:, 0], kind="stable")]


def _schedule_round_robin(problem: Dollar, network_count: int, max_match_count: int) -> Array:
    """Return the first matches among `network_count` networks, or self-play of network 0 if there are too few."""
    if network_count < problem.players:
        return np.zeros((1, problem.players), dtype=int)
    return np.array(list(islice(combinations(range(network_count), problem.players), max_match_count)))


def _schedule_top_networks(problem: Dollar, X: Array) -> Array:
    return _schedule_round_robin(problem, min(len(X), max(TOP_NETWORK_COUNT, problem.players)), MAX_TABLE_MATCHES)


def _build_bid_table(problem: Dollar, X: Array) -> Table:
    schedule = _schedule_top_networks(problem, X)
    bids, is_paid = record_bids(X, schedule, problem.rules)
    rows = [
        [
            ", ".join(f"NN{network_index + 1}" for network_index in network_indices),
            *mean_bids,
            mean_bids.sum(),
            Shown(paid_fraction, f"{paid_fraction:.0%}"),
        ]
        for network_indices, mean_bids, paid_fraction in zip(
            schedule, bids.mean(axis=1), is_paid.mean(axis=1), strict=True
        )
    ]
    caption = "Mean bids in matches among the best networks, in the order of the players."
    header = ["players", *(f"bid {player + 1}" for player in range(problem.players)), "total", "share of rounds paid"]
    return Table(caption, header, rows, name="best-bids")


def _build_reference_table(problem: Dollar, network: Array) -> Table:
    scores = zeroed(problem.panel_scores(network[None])[0], 1)
    opponent_names = ["itself", *build_reference_bidders(problem.rules)]
    rows = [[name, *score] for name, score in zip(opponent_names, scores, strict=True)]
    caption = "NN1 against each of the yardstick's bidders, with all the other players alike."
    return Table(caption, ["with", "payoff", "spread"], rows)


def _draw_round_markers(ax: Axes, x: Array, y: Array, is_paid: Array) -> None:
    ax.plot(x[is_paid], y[is_paid], ".", color=COLOURS[0], markersize=3, label="Paid")
    ax.plot(x[~is_paid], y[~is_paid], "x", color=COLOURS[1], markersize=3, markeredgewidth=0.6, label="Not paid")


def _draw_simplex(ax: Axes, problem: Dollar, bids: Array, is_paid: Array) -> None:
    """Draw `bids` in the plane for two players. For three, project along the diagonal, so the subsidy is a disc."""
    angles = np.linspace(0, 2 * np.pi, 200)
    boundary = problem.subsidy * np.column_stack([np.cos(angles), np.sin(angles)])
    if problem.players == 2:
        projection = corners = np.eye(2)
        ax.set(xlabel="First player's bid", ylabel="Second player's bid")
        boundary += 0.5
        boundary -= np.maximum(boundary.sum(axis=1) - 1 - problem.subsidy, 0)[:, None] / 2
        boundary = boundary[boundary.sum(axis=1) >= 1]
        boundary = boundary[np.argsort(boundary[:, 0] - boundary[:, 1])]
    else:
        projection = np.array([[-1, 1, 0], [-1, -1, 2]]).T / np.sqrt([2, 6])
        corners = projection[[0, 1, 2, 0]]
        for player, corner in enumerate(projection):
            x, y = corner * [0.85, 1.15]
            ax.text(x, y, f"All to player {player + 1}", ha="center", va="center", size=8)
        ax.set_axis_off()
        ax.margins(0.08)
    ax.plot(*corners.T, color="black", linewidth=0.8)
    if problem.subsidy:
        ax.fill(*boundary.T, color=COLOURS[4], alpha=0.35, linewidth=0)
    _draw_round_markers(ax, bids @ projection[:, 0], bids @ projection[:, 1], is_paid)
    ax.set_aspect("equal")


def _draw_bid_totals(ax: Axes, problem: Dollar, bids: Array, is_paid: Array) -> None:
    """Draw each round's total of `bids` against their distance from the equal split."""
    ax.axhline(1, color="black", linewidth=0.8, label="Bids total 1")
    if problem.subsidy:
        bid_totals = np.array([1, 1 + problem.subsidy])
        min_distances = (bid_totals - 1) / problem.players**0.5
        ax.fill_betweenx(
            bid_totals, min_distances, problem.subsidy, color=COLOURS[4], alpha=0.35, linewidth=0, label="Subsidy"
        )
    distances = zeroed(np.linalg.norm(bids - 1 / problem.players, axis=1), 1)
    _draw_round_markers(ax, distances, bids.sum(axis=1), is_paid)
    ax.set(xlabel="Distance from the equal split", ylabel="Total of the bids")
    legend_below(ax)


def _plot_bid_distribution(problem: Dollar, X: Array) -> Picture:
    network_count = min(len(X), max(PLOTTED_NETWORK_COUNT, problem.players + 2))
    schedule = _schedule_round_robin(problem, network_count, max(1, MAX_PLOTTED_ROUNDS // problem.rounds))
    bids, is_paid = record_bids(X, schedule, problem.rules)
    bids = bids.reshape(-1, problem.players)
    is_paid = is_paid.ravel()
    has_simplex = problem.players <= 3
    figure, axes = new_figure(5, 3.4 + 3 * has_simplex, 1 + has_simplex, squeeze=False)
    if has_simplex:
        _draw_simplex(axes[0, 0], problem, bids, is_paid)
    _draw_bid_totals(axes[-1, 0], problem, bids, is_paid)
    caption = "Every round's bids in matches among the best networks: how they split the dollar, and what they total."
    return Picture("simplex", figure, caption)


def _plot_bids_by_round(problem: Dollar, X: Array) -> Picture:
    figure, axes = new_figure(5.6, 4.6, 2, sharex=True, sharey=True)
    top_networks = X[: problem.players] if len(X) >= problem.players else X[:1]
    networks_by_title = {"The best networks together": top_networks, "NN1 in self-play": X[:1]}
    round_numbers = np.arange(1, problem.rounds + 1)
    for ax, (title, networks) in zip(axes, networks_by_title.items(), strict=True):
        bids, is_paid = problem.play(networks)
        bid_totals = bids.sum(axis=1)
        for player in range(min(len(networks), TOP_NETWORK_COUNT)):
            style = series_style(player)
            ax.plot(round_numbers, bids[:, player], markersize=3, linewidth=0.8, label=f"NN{player + 1}", **style)
        ax.plot(round_numbers, bid_totals, color="black", label="Total")
        ax.plot(round_numbers[~is_paid], bid_totals[~is_paid], "x", color="black", label="Not paid")
        ax.axhline(1, color=COLOURS[7], linewidth=0.6, linestyle=":")
        ax.set(xlabel="Round", ylabel="Bid", title=title)
        ax.label_outer()
        ax.xaxis.get_major_locator().set_params(integer=True)
    axes[0].set(ylim=(0, None))
    legend_below(axes[0], 7)
    caption = "Bids round by round: of the best networks with each other, and of NN1 with its copies."
    return Picture("bids-by-round", figure, caption)


def _plot_weight_distribution(problem: Dollar, X: Array, population_text: str) -> Picture:
    figure, (ax,) = gene_figure(X.shape[1], 4)
    gene_indices = np.arange(X.shape[1])
    minimum, lower_quartile, median, upper_quartile, maximum = np.quantile(X, [0, 0.25, 0.5, 0.75, 1], axis=0)
    ax.vlines(gene_indices, minimum, maximum, color=COLOURS[7], linewidth=0.6, label="Range")
    box_width = min(6, 200 / len(gene_indices))
    ax.vlines(gene_indices, lower_quartile, upper_quartile, color=COLOURS[5], linewidth=box_width, label="Middle half")
    ax.plot(gene_indices, median, "_", color="black", label="Median")
    ax.plot(gene_indices, X[0], "o", color=COLOURS[1], markersize=2.5, label="NN1")
    gene_axis(ax, problem.gene_labels())
    ax.set(ylabel="Weight", ylim=(-1.05, 1.05))
    legend_below(ax)
    return Picture("weights", figure, f"How each weight varies among the {len(X)} networks of {population_text}.")


def build_sections(problem: Dollar, result: Result) -> list[Section]:
    """Return the conclusion, and the sections on the bids and the weights of the best networks of `result`."""
    X = _rank_networks(result)
    bids, is_paid = problem.play(X[0])
    population_text = "the run's last generation" if result.coevolution else "the run's front"
    conclusion = (
        f"When the best network of {population_text} plays its own copies, their bids total "
        f"{bids.sum(axis=1).mean():.3f} on "
        f"average, and {is_paid.sum()} of {len(is_paid)} rounds are paid. An equal split of the dollar pays each "
        f"player {1 / problem.players:.3f}, and these earn {(bids * is_paid[:, None]).mean():.3f}."
    )
    opponents_text = "the opponents that they met then" if result.coevolution else "the fixed opponents"
    bid_items: list[ReportItem] = [
        f"NN1, NN2 and so on are the networks of {population_text}, ranked by their payoff against {opponents_text}.",
        _build_bid_table(problem, X),
        _plot_bid_distribution(problem, X),
        _plot_bids_by_round(problem, X),
        _build_reference_table(problem, X[0]),
    ]
    return [
        Section("conclusion", "", [conclusion]),
        Section("bids", "Bids", bid_items),
        Section("genes", "Weights", [_plot_weight_distribution(problem, X, population_text)]),
    ]


def _summarize_bid_totals(problem: Dollar, result: Result) -> list[float]:
    """Return four statistics of the best networks of `result`.

    They are the minimum and the maximum bid total over their matches, the mean bid total in self-play, and 1.0 if every
    self-play round is paid or otherwise 0.0.
    """
    X = _rank_networks(result)
    bids, _ = record_bids(X, _schedule_top_networks(problem, X), problem.rules)
    bid_totals = bids.sum(axis=2).mean(axis=1)
    self_play_bids, is_paid = problem.play(X[0])
    return [bid_totals.min(), bid_totals.max(), self_play_bids.sum(axis=1).mean(), float(is_paid.all())]


def build_study_parts(problem: Dollar, results: ResultsByOptimizer) -> list[ReportItem]:
    """Return a table of the median bid totals of each optimizer in `results`."""
    rows = []
    for optimizer_label, runs in results.items():
        summaries = np.array([_summarize_bid_totals(problem, run) for run in runs])
        rows.append([optimizer_label, *np.median(summaries[:, :3], axis=0), int(summaries[:, 3].sum()), len(runs)])
    caption = (
        "Totals of the bids, as medians over the runs: in matches among the five best networks that a run ended with, "
        "and of the best with its own copies."
    )
    header = ["optimizer", "lowest match", "highest match", "self-play", "runs with all self-play paid", "runs"]
    return [Table(caption, header, rows, name="bid-totals")]
