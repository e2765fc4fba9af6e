"""The figures of gene usage and knockout losses."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gameopt import Array
from gameopt.report import Picture, plot_gene_bars, plot_two_sided_map
from gameopt.toolkit import gene_axis, legend_below, new_figure
from gameopt_problems.ipd.match_settings import MOVES
from gameopt_problems.ipd.strategies.encodings import LookUpTable

from .front_usage import MAX_BANDS, FrontUsage, compute_score_bands

FIGURE_WIDTH = 5.6
"""In inches, like all sizes here. The text of a wider figure is illegible when scaled to a phone's screen."""
LEFT_MARGIN = 0.8
TOP_MARGIN = 0.25
STRATEGY_HEIGHT = 2.2
HEAT_MAP_HEIGHT = 6.4
MAX_ANNOTATED_GENES = 5
CHARACTERS_PER_AXIS = 60
MAX_TICK_LABELS = 40
MAX_AXIS_LABELS = 72
"""The number of genes up to which `gene_axis` labels each one."""
BLOCK_COUNT = 16
"""The number of histories of two rounds."""


def _annotate_largest_losses(ax: Axes, losses: Array, labels: list[str]) -> None:
    """Label the bars of the largest `losses`, but skip a label that would overlap that of a larger loss."""
    annotated_genes: list[int] = []
    for gene in np.argsort(-losses, kind="stable")[:MAX_ANNOTATED_GENES]:
        label_width = len(labels) * len(labels[gene]) / CHARACTERS_PER_AXIS
        if losses[gene] > 0 and all(abs(gene - other_gene) > label_width for other_gene in annotated_genes):
            # The arrow identifies the bar, because a label is several bars wide.
            ax.text(gene, losses[gene], f"{labels[gene]}\n▾", ha="center", va="bottom", size=7.5, linespacing=0.7)
            annotated_genes.append(gene)
    ax.margins(y=0.35)
    ax.axhline(0, color="black", linewidth=0.4)


def _build_block_labels(front: FrontUsage, labels: list[str]) -> dict[int, str] | None:
    """Return tick labels by gene index that group a table's rules by their two oldest rounds, and then its opening.

    Return None unless the genome is a table with more than `MAX_TICK_LABELS` labels.
    """
    if not isinstance(front.exact_opponents.encoding, LookUpTable) or len(labels) <= MAX_TICK_LABELS:
        return None
    rule_count = len(front.exact_opponents.rule_set.rule_labels)
    block_starts = range(0, rule_count, rule_count // BLOCK_COUNT)
    block_labels = {gene: labels[gene][:2].ljust(len(labels[gene]), "·") for gene in block_starts}
    return block_labels | ({rule_count: "start"} if len(labels) > rule_count else {})


def _describe_block_labels(front: FrontUsage) -> str:
    if not _build_block_labels(front, front.exact_opponents.encoding.labels):
        return ""
    return " A label such as RT· names a block of rules, within which each dot runs through R, T, S and P."


def _create_panels(
    height: float, height_ratios: list[int], *, bottom_margin: float, right_margin: float, spacing: float
) -> tuple[Figure, list[Axes]]:
    """Create stacked axes with fixed margins, because a layout engine would double the rendering time."""
    grid = {
        "left": LEFT_MARGIN / FIGURE_WIDTH,
        "right": 1 - right_margin / FIGURE_WIDTH,
        "bottom": bottom_margin / height,
        "top": 1 - TOP_MARGIN / height,
        "hspace": spacing,
    }
    figure, axes = new_figure(FIGURE_WIDTH, height, len(height_ratios), height_ratios=height_ratios, gridspec_kw=grid)
    figure.set_layout_engine("none")
    for ax in axes:
        ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        ax.ticklabel_format(axis="y", scilimits=(-3, 5))
    return figure, axes


def _compute_label_margin(labels: list[str], block_labels: dict[int, str] | None) -> float:
    """Return the height of the rotated tick labels, the axis label and the legend."""
    max_length = max(map(len, block_labels.values() if block_labels else labels))
    return 0.65 + 0.07 * max_length + 0.25 * (len(labels) > MAX_AXIS_LABELS and not block_labels)


def plot_usage_bars(front: FrontUsage, rows: list[int], losses: Array) -> Picture:
    """Plot the usage and the knockout loss in own score of each gene, for `rows` of `front`."""
    rule_set = front.exact_opponents.rule_set
    labels = front.exact_opponents.encoding.labels
    block_labels = _build_block_labels(front, labels)
    bottom_margin = _compute_label_margin(labels, block_labels)
    height = bottom_margin + STRATEGY_HEIGHT * len(rows)
    figure, axes = _create_panels(
        height, [1, 1] * len(rows), bottom_margin=bottom_margin, right_margin=0.25, spacing=0.35
    )
    for row, own_losses, usage_ax, loss_ax in zip(rows, losses[:, :, 0], axes[::2], axes[1::2], strict=False):
        moves = rule_set.get_moves(front.X[row])
        groups = {"For C": moves == 0, "For D": moves == 1} | ({"Next state": moves < 0} if moves.min() < 0 else {})
        percentages = rule_set.compute_usage_percentages(front.usage[row])
        plot_gene_bars(np.nan_to_num(percentages), [], "% of look-ups", usage_ax, groups)
        plot_gene_bars(np.nan_to_num(own_losses), [], "Knock-out loss", loss_ax, groups)
        _annotate_largest_losses(loss_ax, own_losses, labels)
        if np.isnan(own_losses).all():
            loss_ax.text(0.5, 0.7, "Not computed", ha="center", transform=loss_ax.transAxes)
        own_score, opponent_score = front.F[row, :2]
        usage_ax.set_title(
            f"Row {row + 1}: own score {own_score:.4g}, opponent's {opponent_score:.4g}", loc="right", y=1, pad=2
        )
    gene_axis(axes[-1], labels, block_labels, axes[:-1])
    axes[-1].set_xlabel("Gene")
    legend_below(axes[0])
    caption = (
        "For each gene, how often its rule is looked up, and below that its knock-out loss in own score. From "
        f"{front.description}.{_describe_block_labels(front)}"
    )
    return Picture("bit-usage", figure, caption)


def plot_usage_map(front: FrontUsage, baseline: FrontUsage, band_losses: Array) -> Picture:
    """Plot heat maps of rule usage and knockout losses along a front of tables, above the usage of `baseline`.

    `band_losses` has the losses in own score, with a row for each nonempty band of `compute_score_bands`.
    """
    rule_set = front.exact_opponents.rule_set
    labels = rule_set.rule_labels
    rule_count = len(labels)
    levels, rows = compute_score_bands(front.F[:, 0])
    is_occupied = rows >= 0
    usage, losses = np.full((2, len(rows), rule_count), np.nan)
    usage[is_occupied] = rule_set.compute_usage_percentages(front.usage[rows[is_occupied]])[:, :rule_count]
    losses[is_occupied] = band_losses[:, :rule_count].clip(0)
    signs = 2 * rule_set.get_moves(front.X[rows])[:, :rule_count] - 1
    baseline_signs = 2 * rule_set.get_moves(baseline.X[:MAX_BANDS])[:, :rule_count] - 1
    baseline_usage = rule_set.compute_usage_percentages(baseline.usage[:MAX_BANDS])[:, :rule_count]

    figure, axes = _create_panels(HEAT_MAP_HEIGHT, [2, 2, 1], bottom_margin=0.8, right_margin=0.9, spacing=0.1)
    usage_ax, loss_ax, baseline_ax = axes
    max_usage = max(np.nanmax(usage), baseline_usage.max())
    half_step = (levels[0] - levels[1]) / 2 if len(levels) > 1 else abs(levels[0]) / 100 or 1
    extent = (levels[-1] - half_step, levels[0] + half_step)
    plot_two_sided_map(usage * signs, MOVES, "% of look-ups", usage_ax, extent, max_usage)
    plot_two_sided_map(losses * signs, MOVES, "Knock-out loss in own score", loss_ax, extent)
    plot_two_sided_map(baseline_usage * baseline_signs, MOVES, "% of look-ups", baseline_ax, (0, 1), max_usage)
    for ax in (usage_ax, loss_ax):
        ax.set(ylabel="Own score", **({"yticks": levels} if len(levels) == 1 else {}))
    baseline_ax.set(ylabel="Random genomes", yticks=[], xlabel="History, oldest round first")
    gene_axis(baseline_ax, labels, _build_block_labels(front, labels), (usage_ax, loss_ax))
    caption = (
        f"Look-ups and knock-out losses of {front.description}, above the look-ups of random genomes. Blue rules "
        f"{'say' if front.exact_opponents.encoding.space.whole else 'lean to'} C and orange ones D. "
        "White is none, or a gain. "
        "Each band shows the strategy nearest to its score, and is grey if there is none."
        f"{_describe_block_labels(front)}"
    )
    return Picture("bit-usage-map", figure, caption)
