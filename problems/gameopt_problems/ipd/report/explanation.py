"""The explanation of one strategy: its reduction, its knockout losses, and its matches with each opponent."""

import numpy as np

from gameopt import Array
from gameopt.games import Machine, last_round_reactions
from gameopt.report import Picture, Table
from gameopt.toolkit import covering, shown, zeroed
from gameopt_problems._shared.text import format_count
from gameopt_problems.ipd.analysis.knockouts import compute_knockout_losses
from gameopt_problems.ipd.analysis.tournament import Strategy
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.match_settings import MOVES
from gameopt_problems.ipd.reduction import DEFAULT_MARGIN, Reduction, reduced
from gameopt_problems.ipd.scoring.machine_pairs import estimate_pair_seconds, play_machine_pairs
from gameopt_problems.ipd.strategies.encodings import Encoding, FiniteState, StochasticMoore
from gameopt_problems.ipd.strategies.rule_sets import OUTCOMES_LEGEND
from gameopt_problems.ipd.time_limits import REQUEST_SECONDS, build_within_time_limit, check_time_estimate

from .rule_texts import group_rules_by_action

DEFAULT_USAGE_FRACTION = 0.9
OPENING_ROUNDS = 16
MAX_LISTED_OPPONENTS = 1000

type ReportItem = str | Table | Picture


def format_reduction(exact_opponents: ExactField, reduction: Reduction) -> str:
    """Return a text such as "C after RRR, RTR; otherwise D"."""
    labels_by_action = group_rules_by_action(exact_opponents.rule_set, reduction.genome, reduction.rules)
    clauses = [f"{action} after {', '.join(labels)}" for action, labels in labels_by_action.items()]
    return "; ".join([*clauses, f"{'otherwise' if clauses else 'always'} {reduction.default}"])


def format_margin(exact_opponents: ExactField, margin: float) -> str:
    """Return the relative `margin` in units of score, such as "3.75 in own and opponent"."""
    names_by_margin: dict[float, list[str]] = {}
    for name, score_range in zip(exact_opponents.preserved_names, exact_opponents.score_ranges, strict=True):
        names_by_margin.setdefault(margin * score_range, []).append(name)
    return ", and ".join(
        f"{score_margin:.3g} in {' and '.join(names)}" for score_margin, names in names_by_margin.items()
    )


def build_gene_header(exact_opponents: ExactField) -> list[str]:
    """Return the column names for `build_gene_rows`."""
    loss_columns = [f"knock-out loss in {name}" for name in exact_opponents.preserved_names]
    return ["gene", exact_opponents.rule_set.value_header, "% of look-ups", *loss_columns]


def build_gene_rows(exact_opponents: ExactField, genome: Array, usage: Array, losses: Array) -> list[list[object]]:
    """Return a table row for each gene, with its label, value, usage percentage and knockout losses."""
    percentages = zeroed(exact_opponents.rule_set.compute_usage_percentages(usage), 100).tolist()
    usage_cells = [None if np.isnan(percentage) else percentage for percentage in percentages]
    columns = [
        exact_opponents.encoding.labels,
        exact_opponents.rule_set.format_genes(genome),
        usage_cells,
        *losses.T.tolist(),
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def describe_knockout(exact_opponents: ExactField) -> str:
    """Return the definition of a knockout loss, for readers of the report."""
    return (
        f"A knock-out changes one gene alone: it {exact_opponents.rule_set.knockout_description}. "
        f"Its loss is how much worse the score against {exact_opponents.name} gets, "
        "and is negative if the score improves."
    )


def _build_reduction_items(
    exact_opponents: ExactField, genome: Array, margin: float, max_seconds: float
) -> list[str | Table]:
    rule_set = exact_opponents.rule_set
    reduction = reduced(exact_opponents, genome, margin, max_seconds)
    minimality_note = (
        "No smaller set of its rules does: all were tried."
        if reduction.proven
        else "They are the fewest that a search found, and fewer may do."
    )
    summary = (
        f"Reduced to {format_count(len(reduction.rules), 'rule')} and a default, with the same opening, it scores "
        f"{shown(reduction.scores[0])} and its opponents {shown(reduction.scores[1])}. These rules lose at most the "
        f"margin, which is {format_margin(exact_opponents, margin)}. {minimality_note} "
        "Against other opponents, the rules that were dropped may matter."
    )
    rule_rows = [[rule_set.rule_labels[rule], rule_set.describe_rule(genome, rule)] for rule in reduction.rules]
    rule_rows.append(["anything else", reduction.default])
    items: list[str | Table] = [summary, Table("The reduced strategy.", ["after", "it does"], rule_rows)]
    if len(exact_opponents.objective_names) > 2:
        score_rows = [["whole", *exact_opponents.compute_scores(genome[None])[0]], ["reduced", *reduction.scores]]
        items.append(
            Table(
                f"Its scores against {exact_opponents.name}.",
                ["strategy", *exact_opponents.objective_names],
                score_rows,
            )
        )
    return items


def _build_knockout_items(
    exact_opponents: ExactField, genome: Array, usage: Array, usage_fraction: float, margin: float, max_seconds: float
) -> list[str | Table]:
    rule_set = exact_opponents.rule_set
    losses = compute_knockout_losses(exact_opponents, genome[None], usage[None], max_seconds)[0]
    is_listed = np.isin(rule_set.rule_by_gene, covering(rule_set.get_rule_usage(usage), usage_fraction))
    if isinstance(exact_opponents.encoding, StochasticMoore):
        is_listed &= genome > 0
    is_listed |= (np.abs(losses) > margin * exact_opponents.score_ranges).any(axis=1)
    all_rows = build_gene_rows(exact_opponents, genome, usage, losses)
    rows = [all_rows[gene] for gene in np.argsort(-losses[:, 0], kind="stable") if is_listed[gene]]
    caption = (
        "The genes whose knock-out changes a score by more than the margin, and those of the most used rules, "
        f"up to {100 * usage_fraction:g}% of the look-ups. A rule that is seldom used can matter most."
    )
    return [describe_knockout(exact_opponents), Table(caption, build_gene_header(exact_opponents), rows)]


def _describe_memory_one(machine: Machine, has_noise: bool) -> list[str]:
    """Return a sentence with the four cooperation probabilities of `machine`, or none if it is not memory-one."""
    reactions = last_round_reactions(machine, noisy=True)
    if reactions is None and not has_noise:
        reactions = last_round_reactions(machine)
    if reactions is None:
        return []
    probabilities = ", ".join("–" if np.isnan(p) else f"{p:.4g}" for p in zeroed(reactions[:, :, 0].ravel(), 1))
    legend = " A dash marks an outcome that its own moves rule out." if np.isnan(reactions).any() else ""
    return [
        f"It is a memory-one strategy. Its probabilities of cooperating after R, S, T and P are ({probabilities}), "
        f"and {machine.start @ machine.play[:, 0]:.4g} in the first round.{legend}"
    ]


def _trace_modal_moves(machines: tuple[Machine, Machine], rounds: int) -> list[str]:
    """Return each machine's most probable move in each round without noise. A random move is in lower case."""
    move_strings = ["", ""]
    distributions = [(np.arange(len(machine.start)), machine.start) for machine in machines]
    for _ in range(rounds):
        steps = []
        for index, (machine, (states, probabilities)) in enumerate(zip(machines, distributions, strict=True)):
            joint_probabilities = probabilities[:, None] * machine.play[states]
            move = int(joint_probabilities.sum(axis=0).argmax())
            move_strings[index] += MOVES[move].lower() if joint_probabilities[:, 1 - move].any() else MOVES[move]
            steps.append((states[joint_probabilities[:, move].argmax()], move))
        distributions = [
            (machine.successor[state, move, opponent_move], machine.probability[state, move, opponent_move])
            for machine, (state, move), (_, opponent_move) in zip(machines, steps, steps[::-1], strict=True)
        ]
    return move_strings


def _build_match_items(exact_opponents: ExactField, machine: Machine, outcomes: Array) -> list[str | Table]:
    listed_outcomes = outcomes[:MAX_LISTED_OPPONENTS]
    rows = []
    for name, opponent, outcome_counts in zip(
        exact_opponents.opponents.names, exact_opponents.opponents.machines, listed_outcomes, strict=False
    ):
        moves = _trace_modal_moves((machine, opponent), min(OPENING_ROUNDS, exact_opponents.match.horizon))
        percentages = [round(100 * round_count / outcome_counts.sum()) for round_count in outcome_counts]
        rows.append([name, *exact_opponents.match.compute_scores(outcome_counts).tolist(), *percentages, *moves])
    table = Table(
        "Its play: expected scores, percentages of the rounds, and the opening without noise. "
        "Lower case: the likelier side of a random move.",
        ["against", "own", "opponent", "% R", "% T", "% S", "% P", "its moves", "their moves"],
        rows,
    )
    if len(rows) == len(outcomes):
        return [table]
    return [f"The table of its play lists the first {len(rows):,} of the {len(outcomes):,} opponents.", table]


def explain_strategy(
    exact_opponents: ExactField,
    strategy: Strategy,
    usage_fraction: float = DEFAULT_USAGE_FRACTION,
    margin: float = DEFAULT_MARGIN,
    max_seconds: float = REQUEST_SECONDS,
) -> list[str | Table]:
    """Explain `strategy` in sentences and tables.

    Args:
        exact_opponents: The opponents.
        strategy: A genome, or a machine, which has no reduction and no knockouts.
        usage_fraction: The gene table lists the most used rules up to this fraction of the lookups, in addition to
            the genes whose knockout loss exceeds `margin`.
        margin: The maximum loss of the reduced strategy, as a fraction of the range of a match's total score.
        max_seconds: The limit on the estimated time of each analysis.
    """
    rule_set = exact_opponents.rule_set
    match = exact_opponents.match
    if isinstance(strategy, Machine):
        machine = strategy
        opponents = exact_opponents.opponents.machines
        check_time_estimate("The explanation", estimate_pair_seconds([machine], opponents, match), max_seconds)
        outcomes = play_machine_pairs([machine], opponents, match)[0]
        legend = OUTCOMES_LEGEND
        gene_items = []
    else:
        genome = exact_opponents.encoding.space.check(strategy)[0]
        machine = exact_opponents.encoding.build_machine(genome)
        outcomes = exact_opponents.compute_outcomes(genome[None])[0]
        usage = exact_opponents.compute_usage(genome[None])[0]
        used_rule_count = np.count_nonzero(rule_set.get_rule_usage(usage))
        legend = (
            f"{OUTCOMES_LEGEND} {rule_set.legend} {rule_set.describe_opening(genome)} "
            f"Of its {len(rule_set.rule_labels):,} rules it consults {used_rule_count:,}."
        )
        gene_items = [
            *build_within_time_limit(_build_reduction_items, exact_opponents, genome, margin, max_seconds),
            *build_within_time_limit(
                _build_knockout_items, exact_opponents, genome, usage, usage_fraction, margin, max_seconds
            ),
        ]
    own_score, opponent_score = match.compute_scores(
        np.average(outcomes, axis=0, weights=exact_opponents.opponents.weights)
    )
    return [
        f"It scores {shown(own_score)} against {exact_opponents.name}, and its opponents {shown(opponent_score)}. "
        f"{exact_opponents.note}".strip(),
        legend,
        *_describe_memory_one(machine, bool(match.noise)),
        *gene_items,
        *_build_match_items(exact_opponents, machine, outcomes),
    ]


def plot_strategy(encoding: Encoding, strategy: Strategy) -> Picture:
    """Return the state diagram of `strategy`. The states of an fsm or smm retain their indices.

    Raise `TooManyStatesError` if it has too many states to draw.
    """
    from gameopt_problems._shared.state_diagram import build_state_diagram, plot_state_diagram

    is_mealy = False
    if isinstance(strategy, Machine):
        machine = strategy
        states = np.arange(len(machine.play))
    else:
        X = encoding.space.check(strategy)
        machine = encoding.build_machine(X[0])
        states = np.arange(len(machine.play))
        if isinstance(encoding, FiniteState):
            is_mealy = True
            states = encoding.get_next_states(X)[0]
    diagram = build_state_diagram(machine, MOVES, MOVES, [f"s{state}" for state in states], is_mealy)
    state_count_text = format_count(len(diagram.state_names), "state")
    caption = f"The strategy in {state_count_text}, without unreachable and equivalent ones. {diagram.caption}"
    return Picture("machine", plot_state_diagram(diagram, MOVES).figure, caption)
