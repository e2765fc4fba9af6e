"""The report's section on a front's genes: usage, knockout losses, consensus bits and reductions."""

import numpy as np

from gameopt import Array, toolkit
from gameopt.report import Table
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.match_settings import MOVES
from gameopt_problems.ipd.reduction import DEFAULT_MARGIN, reduced
from gameopt_problems.ipd.strategies.encodings import LookUpTable
from gameopt_problems.ipd.strategies.rule_sets import OUTCOMES_LEGEND
from gameopt_problems.ipd.time_limits import (
    REPORT_SECONDS,
    TimeEstimateError,
    build_within_time_limit,
    check_time_estimate,
)

from .explanation import (
    ReportItem,
    build_gene_header,
    build_gene_rows,
    describe_knockout,
    format_margin,
    format_reduction,
)
from .front_usage import FrontUsage, compute_score_bands, round_scores_to_zero
from .gene_figures import plot_usage_bars, plot_usage_map

MIN_AGREEMENT = 0.95
MIN_USAGE_FRACTION = 0.005
BASELINE_GENOME_COUNT = 200
BAND_SECONDS = 2
"""The time limit for the knockouts of the heat map's bands, and for those of the consensus bits."""
MAX_PLOTTED_ROWS = 3
MAX_TOP_RULES = 8


def _select_representative_rows(front: FrontUsage) -> list[int]:
    """Return the rows with the maximum, midrange and minimum own score, and then the best in each objective."""
    own_scores = front.F[:, 0]
    rows_by_own_score = [
        own_scores.argmax(),
        np.abs(own_scores - (own_scores.max() + own_scores.min()) / 2).argmin(),
        own_scores.argmin(),
    ]
    rows_by_objective = front.exact_opponents.compute_losses(front.F[0], front.F).argmin(axis=0)
    return list(dict.fromkeys(map(int, [*rows_by_own_score, *rows_by_objective])))


def _build_knockout_items(front: FrontUsage, rows: list[int]) -> list[ReportItem]:
    exact_opponents = front.exact_opponents
    losses, notes = front.compute_losses(rows)
    table_rows = [
        [row + 1, *gene_row]
        for row, row_losses in zip(rows, losses, strict=True)
        for gene_row in build_gene_rows(exact_opponents, front.X[row], front.usage[row], row_losses)
    ]
    caption = f"Every gene's usage and knock-out loss, in {front.describe_rows(rows)}."
    table = Table(caption, ["row", *build_gene_header(exact_opponents)], table_rows, name="knock-outs", folded=True)
    return [describe_knockout(exact_opponents), *notes, plot_usage_bars(front, rows[:MAX_PLOTTED_ROWS], losses), table]


def _compute_consensus_losses(front: FrontUsage, is_included: Array) -> Array:
    """Return each gene's mean knockout loss in own score, over the rows where `is_included[row, gene]` is true."""
    exact_opponents = front.exact_opponents
    check_time_estimate("The knock-out loss", is_included.sum() * exact_opponents.seconds_per_genome, BAND_SECONDS)
    losses = np.zeros(front.X.shape[1])
    for gene in np.flatnonzero(is_included.any(axis=0)):
        rows = is_included[:, gene]
        mutants = front.X[rows]
        mutants[:, gene] = mutants[:, gene] == 0
        losses[gene] = (front.F[rows, 0] - exact_opponents.compute_scores(mutants)[:, 0]).mean()
    return toolkit.zeroed(losses, exact_opponents.score_ranges[0])


def _build_consensus_items(front: FrontUsage) -> list[str | Table]:
    labels = front.exact_opponents.rule_set.rule_labels
    bits = front.X[:, : len(labels)]
    usage = front.usage[:, : len(labels)]
    moves, agreement = toolkit.consensus(bits, usage)
    usage_fractions = toolkit.shares(usage.sum(axis=0))
    carrier_fractions = (bits == moves).mean(axis=0)
    is_consensus = (agreement >= MIN_AGREEMENT) & (usage_fractions >= MIN_USAGE_FRACTION)
    is_included = np.zeros(front.X.shape, bool)
    is_included[:, : len(labels)] = is_consensus & (bits == moves) & (usage > 0)
    notes = []
    try:
        losses = _compute_consensus_losses(front, is_included)
    except TimeEstimateError as error:
        losses = np.full(len(labels), np.nan)
        notes.append(str(error))
    rows = [
        [
            labels[bit],
            MOVES[int(moves[bit])],
            *(100 * fractions[bit] for fractions in (usage_fractions, agreement, carrier_fractions)),
            float(losses[bit]),
        ]
        for bit in np.argsort(-usage_fractions, kind="stable")
        if is_consensus[bit]
    ]
    caption = (
        f"The agreed bits of {front.description}: each takes at least {MIN_USAGE_FRACTION:.1%} of the look-ups, and "
        f"at least {MIN_AGREEMENT:.0%} of those find the same move. The loss in own score is the mean over the "
        "strategies that have this move and look it up."
    )
    header = ["after", "move", "% of look-ups", "% of them finding it", "% of strategies with it", "knock-out loss"]
    return [*notes, Table(caption, header, rows, name="agreed-bits")]


def _describe_concentration(front: FrontUsage, baseline: FrontUsage) -> str:
    labels = front.exact_opponents.rule_set.rule_labels
    usage = front.usage[:, : len(labels)]
    baseline_usage = baseline.usage[:, : len(labels)]
    top_rule_count = min(MAX_TOP_RULES, len(labels) // 2)
    top_rule_indices, fraction = toolkit.most_used(usage, top_rule_count)
    return (
        f"The {top_rule_count} most used rules ({', '.join(labels[rule] for rule in top_rule_indices)}) "
        f"take {fraction:.0%} of the look-ups of {front.description}; "
        f"among random genomes the {top_rule_count} most used take "
        f"{toolkit.most_used(baseline_usage, top_rule_count)[1]:.0%}. "
        f"A single strategy's own top {top_rule_count} take "
        f"{toolkit.concentration(usage, top_rule_count):.0%} there, and "
        f"{toolkit.concentration(baseline_usage, top_rule_count):.0%} in a random genome. "
        "That does not make them the strategy: a rule that is seldom used can decide how a match goes on."
    )


def _build_reduction_items(front: FrontUsage, rows: list[int]) -> list[Table]:
    exact_opponents = front.exact_opponents
    table_rows = []
    for row in rows:
        reduction = reduced(exact_opponents, front.X[row], max_seconds=REPORT_SECONDS / len(rows))
        table_rows.append(
            [
                row + 1,
                *front.F[row],
                *round_scores_to_zero(exact_opponents, reduction.scores),
                len(reduction.rules),
                "proven" if reduction.proven else "searched",
                format_reduction(exact_opponents, reduction),
                exact_opponents.encoding.space.format_in_full(reduction.genome),
            ]
        )
    caption = (
        f"The fewest rules found that, with a default, lose at most {format_margin(exact_opponents, DEFAULT_MARGIN)}. "
        f"They are for {front.describe_rows(rows)}."
    )
    score_columns = [*exact_opponents.objective_names, *(f"reduced {name}" for name in exact_opponents.objective_names)]
    header = ["row", *score_columns, "rules", "fewest", "what they say", "reduced genome"]
    return [Table(caption, header, table_rows, name="rules", folded=True)]


def _compare_lookup_tables(front: FrontUsage) -> list[ReportItem]:
    """Return the items that compare the rules along a front of tables, and with those of random genomes."""
    space = front.exact_opponents.encoding.space
    random_X = space.sample(BASELINE_GENOME_COUNT, np.random.default_rng(0))
    baseline = FrontUsage.from_genomes(front.exact_opponents, "random genomes", random_X)
    _, rows = compute_score_bands(front.F[:, 0])
    losses, notes = front.compute_losses(rows[rows >= 0], BAND_SECONDS)
    return [
        _describe_concentration(front, baseline),
        plot_usage_map(front, baseline, losses[:, :, 0]),
        *notes,
        *(_build_consensus_items(front) if space.whole else []),
    ]


def build_usage_items(
    exact_opponents: ExactField, X: Array, front_name: str, include_reductions: bool = True
) -> list[ReportItem]:
    """Return the report items on the genes of the front `X`, which captions call `front_name`.

    Only tables are compared along the front, because the numbering of a machine's states is arbitrary.
    """
    is_table = isinstance(exact_opponents.encoding, LookUpTable)
    genome_count = len(X) + is_table * BASELINE_GENOME_COUNT
    check_time_estimate("The usage", 2 * genome_count * exact_opponents.seconds_per_genome, REPORT_SECONDS)
    front = FrontUsage.from_genomes(exact_opponents, front_name, X)
    rows = _select_representative_rows(front)
    items: list[ReportItem] = [
        f"{OUTCOMES_LEGEND} {exact_opponents.rule_set.legend}",
        *_build_knockout_items(front, rows),
    ]
    if is_table:
        items += _compare_lookup_tables(front)
    if include_reductions:
        items += build_within_time_limit(_build_reduction_items, front, rows)
    return items
