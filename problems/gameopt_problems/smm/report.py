"""The report module of `smm`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gameopt import Array, Result
from gameopt.games import Equilibrium, solve
from gameopt.report import Picture, Section, Table, plot_gene_bars
from gameopt.toolkit import COLOURS, legend_below, new_figure, series_style, shown, thinned, zeroed
from gameopt_problems._shared.base import ReportItem, ResultsByOptimizer
from gameopt_problems._shared.state_diagram import TooManyStatesError, build_state_diagram, plot_state_diagram
from gameopt_problems._shared.text import describe_opponents, describe_yardstick, format_count, format_game_name

from .best_response import compute_best_response
from .problem import SMM
from .rules import Scoring, build_gene_labels, build_state_names

MAX_OUTCOMES = 6
MAX_EQUILIBRIA = 6
MAX_SOLVED_ACTIONS = 18
MAX_SNAPSHOT_MACHINES = 100
MAX_USAGE_OPPONENTS = 200


class _OutcomeHistory(NamedTuple):
    """The frequencies of outcomes during a run. In a symmetric game, (b, a) is merged into (a, b) for a < b."""

    generations: Array
    frequencies: Array
    """(generations, row action, column action)"""
    final_payoff: float
    equilibria: list[Equilibrium]
    equilibrium_frequencies: list[Array]
    cells: list[tuple[int, int]]
    """The most frequent outcomes."""


def describe_game(problem: SMM) -> str:
    """Return the rules of `problem`, and a description of a genome's opponents."""
    length_text = "without end" if problem.scoring == Scoring.LIMIT else f"for {format_count(problem.rounds, 'round')}"
    approximation_note = (
        " Scores are a mean-field approximation of real play." if problem.scoring == Scoring.MEAN_FIELD else ""
    )
    reference_opponents = "the fixed field" if "field" in problem.shares else "classic machines, such as tit for tat"
    return (
        f"Two players repeat {format_game_name(problem.game)} {length_text}."
        f"{_describe_payoffs(problem)}{approximation_note}\n\n"
        f"A strategy is a stochastic Moore machine with {format_count(problem.states, 'state')}. Each state plays one "
        "action, and the other's action sets the probabilities of the next state. A machine seeks a high payoff per "
        f"round and a low one for its opponents. It plays {describe_opponents(problem, 'a fixed field of machines')}. "
        f"{describe_yardstick(problem, reference_opponents)}"
    )


def _format_outcome(problem: SMM, cell: Sequence[int]) -> str:
    return f"{problem.game.actions[0][cell[0]]}, {problem.game.actions[1][cell[1]]}"


def _describe_payoffs(problem: SMM) -> str:
    """Return a sentence that lists the payoffs of a 2 × 2 game, or "" for any other game."""
    game = problem.game
    if game.shape != (2, 2):
        return ""
    clauses = [
        f"({_format_outcome(problem, cell)}) pays {game.payoffs[0][cell]:g} and {game.payoffs[1][cell]:g}"
        for cell in np.ndindex(game.shape)
    ]
    return f" The outcome {'; '.join(clauses)}."


def _find_stage_equilibria(problem: SMM) -> list[Equilibrium]:
    """Return the equilibria of a small stage game: only the symmetric ones if one machine plays both sides."""
    if sum(problem.game.shape) > MAX_SOLVED_ACTIONS:
        return []
    return [
        equilibrium
        for equilibrium in solve(problem.game).equilibria
        if len(problem.sides) == 2 or np.array_equal(equilibrium.strategies[0], equilibrium.strategies[1])
    ]


def _compute_equilibrium_payoff(problem: SMM, equilibrium: Equilibrium) -> float:
    return float(zeroed(equilibrium.payoffs.mean(), np.abs(problem.game.payoffs).max()))


def _describe_equilibrium_payoffs(problem: SMM, equilibria: Sequence[Equilibrium]) -> str:
    payoff_texts = dict.fromkeys(
        f"{_compute_equilibrium_payoff(problem, equilibrium):.3g}" for equilibrium in equilibria
    )
    return f" Equilibria of the one-shot game pay {', '.join(payoff_texts)}." if payoff_texts else ""


def _split_by_population(result: Result) -> list[Result]:
    return list(result.by_role.values()) or [result]


def _compute_generation_payoffs(result: Result) -> Array:
    """Return the mean payoff of each generation of `result`, averaged over its populations."""
    mean_payoffs = np.mean([run.history.mean[:, 0] for run in _split_by_population(result)], axis=0)
    return zeroed(mean_payoffs, np.abs(result.first_F).max())


def _compute_final_frequencies(problem: SMM, result: Result) -> Array:
    """Return the outcome frequencies in the entire last generation, or of the best machine against fixed opponents."""
    populations = [run.coevolution.X if run.coevolution else run.X[:1] for run in _split_by_population(result)]
    return _compute_frequencies(problem, populations)


def _compute_frequencies(problem: SMM, populations: Sequence[Array]) -> Array:
    """Return the outcome frequencies for one population per role. A single machine plays its copy."""
    return problem.outcome_frequencies(*(X.repeat(2, axis=0) if len(X) == 1 else X for X in populations))


def _compute_mean_payoff(problem: SMM, frequencies: Array) -> float:
    """Return the mean payoff per round of both players, for the outcome `frequencies`."""
    payoffs = problem.game.payoffs
    return float(zeroed((frequencies * payoffs.mean(axis=0)).sum(), np.abs(payoffs).max() or 1))


def _compute_outcome_history(problem: SMM, result: Result) -> _OutcomeHistory:
    generations = np.array([len(result.history.mean)])
    snapshots_by_role = []
    for run in _split_by_population(result):
        snapshots = [run.X[:1]]
        if run.coevolution:
            generations, snapshots = run.split_by_snapshot(run.coevolution.snapshot_X)
        snapshots_by_role.append([thinned(X, MAX_SNAPSHOT_MACHINES) for X in snapshots[:-1]])
    snapshot_frequencies = [
        _compute_frequencies(problem, populations) for populations in zip(*snapshots_by_role, strict=True)
    ]
    frequencies = np.array([*snapshot_frequencies, _compute_final_frequencies(problem, result)])
    is_symmetric = len(problem.sides) == 1 and problem.coevolving

    def merge_mirrored_outcomes(tables: Array) -> Array:
        return np.triu(tables) + np.triu(tables.swapaxes(-1, -2), 1) if is_symmetric else tables

    merged_frequencies = zeroed(merge_mirrored_outcomes(frequencies), 1)
    cell_order = np.argsort(-merged_frequencies.mean(axis=0), axis=None, kind="stable")
    rows, columns = np.unravel_index(cell_order, problem.game.shape)
    cells = [(row, column) for row, column in zip(rows, columns, strict=True) if row <= column or not is_symmetric]
    equilibria = _find_stage_equilibria(problem)[:MAX_EQUILIBRIA]
    return _OutcomeHistory(
        generations=generations,
        frequencies=merged_frequencies,
        final_payoff=_compute_mean_payoff(problem, frequencies[-1]),
        equilibria=equilibria,
        equilibrium_frequencies=[
            merge_mirrored_outcomes(np.outer(*equilibrium.strategies)) for equilibrium in equilibria
        ],
        cells=sorted(cells[:MAX_OUTCOMES]),
    )


def _describe_final_matches(problem: SMM) -> str:
    return "among the last generation" if problem.coevolving else "between the best machine and the fixed field"


def _plot_outcomes(problem: SMM, result: Result, history: _OutcomeHistory) -> Picture:
    figure, (frequency_ax, payoff_ax) = new_figure(5.6, 4.8, 2, sharex=True)
    marker_positions = history.generations[-1] * (1.06 + 0.05 * np.arange(len(history.equilibria)))
    for index, cell in enumerate(history.cells):
        style = series_style(index)
        label = _format_outcome(problem, cell)
        frequencies = history.frequencies[:, *cell]
        frequency_ax.plot(history.generations, frequencies, markersize=3, markevery=10, label=label, **style)
        equilibrium_frequencies = [table[cell] for table in history.equilibrium_frequencies]
        frequency_ax.plot(
            marker_positions, equilibrium_frequencies, **style | {"linestyle": "none"}, markerfacecolor="none"
        )
    frequency_ax.set(ylabel="Share of rounds", ylim=(-0.04, 1.04))
    payoff_scale = np.abs(problem.game.payoffs).max() or 1
    payoffs = (_compute_generation_payoffs(result) / payoff_scale).round(
        14
    ) * payoff_scale  # Autoscaling would magnify rounding.
    payoff_ax.plot(np.arange(len(payoffs)) + 1, payoffs, color="black", linewidth=0.8)
    for equilibrium in history.equilibria:
        payoff_ax.axhline(equilibrium.payoffs.mean(), color=COLOURS[7], linestyle="--", linewidth=0.8)
    payoff_ax.set(xlabel="Generation", ylabel="Mean payoff per round")
    legend_below(frequency_ax, 6)
    matches_text = "within each generation" if problem.coevolving else _describe_final_matches(problem)
    caption = (
        f"Outcomes in matches {matches_text}, and the generations' mean payoff against the opponents that they played. "
        "Hollow markers and dashed lines are the equilibria of the one-shot game."
    )
    return Picture("outcomes", figure, caption)


def _build_outcome_table(problem: SMM, history: _OutcomeHistory) -> Table:
    rows = [["At the end", *(history.frequencies[-1][cell] for cell in history.cells), history.final_payoff]]
    for index, equilibrium in enumerate(history.equilibria):
        frequencies = [history.equilibrium_frequencies[index][cell] for cell in history.cells]
        payoff = _compute_equilibrium_payoff(problem, equilibrium)
        rows.append([f"One-shot equilibrium {index + 1}", *frequencies, payoff])
    header = ["", *(_format_outcome(problem, cell) for cell in history.cells), "mean payoff of both"]
    return Table(f"Shares of the rounds in matches {_describe_final_matches(problem)}.", header, rows, name="outcomes")


def _describe_final_outcome(problem: SMM, history: _OutcomeHistory) -> str:
    frequencies = history.frequencies[-1]
    outcome_text = _format_outcome(problem, divmod(int(frequencies.argmax()), frequencies.shape[1]))
    return (
        f"In matches {_describe_final_matches(problem)}, the most common outcome is ({outcome_text}), in "
        f"{frequencies.max():.1%} of the rounds. The players earn {shown(history.final_payoff)} per round on average."
        f"{_describe_equilibrium_payoffs(problem, history.equilibria)}"
    )


def _plot_machines(problem: SMM, genomes: Sequence[Array]) -> list[ReportItem]:
    """Return a state diagram for each side's entry of `genomes`, or a note if one has too many states."""
    state_names = build_state_names(problem.states)
    figure_items: list[ReportItem] = []
    for side_index, (side, genome) in enumerate(zip(problem.sides, genomes, strict=True)):
        machine = problem.machine(genome, side)
        try:
            diagram = build_state_diagram(machine, side.actions, side.opponent_actions, state_names)
        except TooManyStatesError as error:
            return [f"{error} It is row 1 of front.csv."]
        role_text = side.name and f" as the {side.name} player"
        caption = f"The best machine{role_text}, without unreachable and equivalent states. {diagram.caption}"
        figure_name = f"machine-{side.name}" if side_index else "machine"
        figure_items.append(Picture(figure_name, plot_state_diagram(diagram, side.actions).figure, caption))
    return figure_items


def _build_response_table(problem: SMM, genomes: Sequence[Array]) -> Table:
    """Return the payoff of a best response to each side's entry of `genomes`, without the mean-field approximation."""
    scoring = Scoring.LIMIT if problem.scoring == Scoring.LIMIT else Scoring.EXACT
    exact_problem = problem.with_options(scoring=scoring.value)
    rows = []
    for side_index, side in enumerate(problem.sides):
        machine = problem.machine(genomes[side_index], side)
        response = compute_best_response([machine], np.ones(1), side, scoring, problem.rounds)
        match_payoffs = exact_problem.compute_side_payoffs(
            side_index, genomes[side_index][None], genomes[-1 - side_index][None]
        )
        baseline_payoff = float(match_payoffs[0, 0, 1])
        payoff_scale = np.abs(side.payoffs[1]).max()
        payoffs = zeroed([baseline_payoff, response.payoff], payoff_scale)
        gain = response.compute_gain(baseline_payoff, payoff_scale).payoff
        rows.append([side.name or "either", *payoffs, gain, "exact" if response.exact else "at most"])
    caption = (
        "What an opponent earns per round against the best machine, in real play, and its gain from replying best."
    )
    baseline_heading = "as the other role's best" if problem.roles else "as its copy"
    return Table(caption, ["machine's seat", baseline_heading, "as a best reply", "gain", "the reply is"], rows)


def _plot_transition_usage(problem: SMM, runs_by_side: Sequence[Result]) -> Picture:
    usage_by_side = []
    gene_labels = []
    is_subsampled = False
    for side_index, (run, opponent_run) in enumerate(zip(runs_by_side, runs_by_side[::-1], strict=True)):
        opponent_X = opponent_run.coevolution.X if opponent_run.coevolution else opponent_run.X[:0]
        if opponent_run is run and len(opponent_X) > 1:
            best_genome_index = (opponent_X == run.X[0]).all(axis=1).argmax()
            opponent_X = np.delete(opponent_X, best_genome_index, axis=0)
        usage_by_side.append(
            problem.compute_transition_usage(run.X[0], side_index, thinned(opponent_X, MAX_USAGE_OPPONENTS))
        )
        is_subsampled |= len(opponent_X) > MAX_USAGE_OPPONENTS
        gene_labels += build_gene_labels(problem.sides[side_index], problem.states)
    ax = plot_gene_bars(np.concatenate(usage_by_side), gene_labels, "Times followed per match")
    opponents_text = "the last generation" if problem.coevolving else "the field"
    if is_subsampled:
        opponents_text = f"{MAX_USAGE_OPPONENTS} evenly spaced machines of {opponents_text}"
    caption = (
        f"How often the best machine takes each of its transitions, in real play against {opponents_text}. "
        "The gene s1|x>s2 leads from state s1 to s2 after the other's action x."
    )
    return Picture("gene-usage", ax.figure, caption)


def build_sections(problem: SMM, result: Result) -> list[Section]:
    """Return the conclusion, and the sections on the outcomes, the best machine and its gene usage in `result`."""
    runs_by_side = _split_by_population(result) if problem.roles else [result] * len(problem.sides)
    best_genomes = [run.X[0] for run in runs_by_side]
    ranking_text = (
        "of the last generation, against the opponents that it met" if problem.coevolving else "against the field"
    )
    machine_items: list[ReportItem] = [
        f"The best machine is row 1 of front.csv: it had the highest payoff {ranking_text}.",
        *_plot_machines(problem, best_genomes),
        _build_response_table(problem, best_genomes),
    ]
    if problem.has_exploitability:
        gain = problem.reply_gain(*(run.mixture for run in _split_by_population(result)))
        machine_items.append(gain.describe_exploitability("round"))
    history = _compute_outcome_history(problem, result)
    outcome_items: list[ReportItem] = [_plot_outcomes(problem, result, history), _build_outcome_table(problem, history)]
    return [
        Section("conclusion", "", [_describe_final_outcome(problem, history)]),
        Section("outcomes", "Outcomes", outcome_items),
        Section("machine", "The best machine", machine_items),
        Section("genes", "Gene usage", [_plot_transition_usage(problem, runs_by_side)]),
    ]


def build_study_parts(problem: SMM, results: ResultsByOptimizer) -> list[ReportItem]:
    """Return a table of the quartiles of each optimizer's final mean payoff, if `problem` is coevolutionary."""
    if not problem.coevolving:
        return []
    rows = []
    for optimizer_label, runs in results.items():
        payoffs = [_compute_mean_payoff(problem, _compute_final_frequencies(problem, run)) for run in runs]
        rows.append([optimizer_label, *np.quantile(payoffs, [0, 0.25, 0.5, 0.75, 1])])
    caption = "The last population's mean payoff among itself, which describes it and ranks nothing."
    caption += _describe_equilibrium_payoffs(problem, _find_stage_equilibria(problem))
    if problem.default_measure != "exploitability":
        caption += " With these options, an exploitability may be an upper bound."
    header = ["optimizer", "lowest", "lower quartile", "median", "upper quartile", "highest"]
    return [Table(caption, header, rows, name="payoffs")]
