"""The report hooks of `ipd`: the game's description and the sections of a run's report."""

import numpy as np

from gameopt import Array, Result
from gameopt.report import Section, Table
from gameopt.toolkit import front_picture, shown, thinned, zeroed
from gameopt_problems._shared.state_diagram import TooManyStatesError
from gameopt_problems._shared.text import describe_opponents, describe_yardstick, format_count
from gameopt_problems.ipd.analysis.population_dynamics import MIN_SURVIVING_FRACTION, Survival, analyze_invasion
from gameopt_problems.ipd.analysis.tournament import (
    FRONT_ENTRANT_COUNT,
    Tournament,
    play_field_tournament,
    select_front_entrants,
)
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.problem import IPD
from gameopt_problems.ipd.strategies.encodings import LookUpTable
from gameopt_problems.ipd.time_limits import REPORT_SECONDS, TimeEstimateError, build_within_time_limit

from .explanation import ReportItem, explain_strategy, plot_strategy
from .gene_usage import build_usage_items
from .rule_texts import build_rule_texts
from .study import build_study_parts, get_primary_objective, list_objective_names

__all__ = ["build_rule_texts", "build_sections", "build_study_parts", "describe_game"]

INVASION_ENTRANT_COUNT = 24
MAX_INVASION_OPPONENTS = 200
DIAGRAM_INDEX = 3
"""A state diagram follows the row number, the scores and the legend."""


def describe_game(problem: IPD) -> str:
    """Return a paragraph on the rules and payoffs, and one on the encoding and the opponents."""
    R, S, T, P = problem.payoffs
    length_text = format_count(problem.rounds, "round")
    if problem.end_chance:
        length_text = f"at most {length_text}, and stops after each with probability {problem.end_chance:g}"
    noise_text = f" Each move is flipped with probability {problem.noise:g}." if problem.noise else ""
    memory_text = f"the last {format_count(problem.memory, 'round')}"
    encoding_text = {
        "table": f"a look-up table that picks its move from {memory_text}",
        "gambler": f"a look-up table that picks the probability of its move from {memory_text}",
        "fsm": f"a finite-state machine with {format_count(problem.states, 'state')}",
        "smm": f"a stochastic Moore machine with {format_count(problem.states, 'state')}",
    }[problem.strategy]
    opponents_text = f"{problem.opponent_set_label} ({format_count(len(problem.roster.names), 'opponent')})"
    return (
        "The iterated prisoner's dilemma. In each round, two players cooperate (C) or defect (D). If both cooperate, "
        f"each earns the reward R = {R:g}, and if both defect, the punishment P = {P:g}. A lone defector earns the "
        f"temptation T = {T:g}, and leaves the other the sucker's payoff S = {S:g}. "
        f"A match lasts {length_text}.{noise_text}\n\n"
        f"A genome is {encoding_text}. It plays {describe_opponents(problem, opponents_text)}. "
        f"Its own score and its opponent's are totals of a match, averaged over its opponents. "
        f"{describe_yardstick(problem, opponents_text)}"
    )


def _build_front_section(problem: IPD, result: Result) -> Section:
    """Plot the front with its outer bound and the classic strategies. The objectives are own and opponent."""
    columns = [("own", "opponent").index(name) for name in list_objective_names(problem)]
    known_front = result.measurements["known_front"] if "known_front" in result.measurements else problem.known_front()
    notes = []
    try:
        bound = problem.bound(REPORT_SECONDS)
        notes.append(
            f"Against this field no strategy of any memory scores above {shown(bound[0, 0])}, or holds its "
            f"opponents below {shown(bound[-1, 1])}. "
            "That outer bound lets a player know whom it faces, so it may be out of reach."
        )
        bound = bound[:, columns]
    except TimeEstimateError as error:
        bound = None
        notes.append(str(error))
    try:
        classic_scores = {name: scores[columns] for name, scores in problem.classic_scores(REPORT_SECONDS).items()}
    except TimeEstimateError as error:
        classic_scores = {}
        notes.append(str(error))
    caption = (
        f"The front of all the genomes that this run of {result.optimizer} scored against {problem.opponent_set_label}."
    )
    if classic_scores:
        caption += " Each classic strategy is placed by its own scores against the same field."
    figure = front_picture(
        result, caption, bound=bound, known=known_front, known_label="Proven front", landmarks=classic_scores
    )
    return Section("front", "The run's front", [figure, *notes])


def _get_front_name(result: Result) -> str:
    """Return the name of the genomes of front.csv in report text."""
    noun = "front" if len(result.objectives) > 1 else "best strategy"
    return f"the last generation's {noun}" if result.coevolution else f"the run's {noun}"


def _summarize_front(problem: IPD, exact_opponents: ExactField, result: Result) -> str:
    F = zeroed(exact_opponents.compute_scores(result.X)[:, :2], exact_opponents.score_ranges[0])
    max_own_scores = F[F[:, 0].argmax()]
    min_opponent_scores = F[F[:, 1].argmin()]
    subject = _get_front_name(result) if problem.n_obj == 1 else f"the highest scorer on {_get_front_name(result)}"
    sentences = [
        f"Against {exact_opponents.name}, {subject} earns {shown(max_own_scores[0])} per match, "
        f"and its opponents {shown(max_own_scores[1])}.",
        f"Two players who always cooperate earn {exact_opponents.match.mutual_cooperation_score:g} each.",
    ]
    if "opponent" in list_objective_names(problem) and min_opponent_scores[1] < max_own_scores[1]:
        sentences.append(
            f"Holding the opponents down to {shown(min_opponent_scores[1])} "
            f"lowers the own score to {shown(min_opponent_scores[0])}."
        )
    return " ".join(sentences)


def _build_invasion_items(tournament: Tournament, front_name: str, rows: list[int], F: Array) -> list[ReportItem]:
    """Analyze each entrant of `tournament`. The entrants are `rows` of the front, and have the scores `F`."""
    if len(tournament.names) - tournament.entrant_count > MAX_INVASION_OPPONENTS:
        return [f"Survival and invasion are computed for at most {MAX_INVASION_OPPONENTS} opponents."]
    results = [analyze_invasion(tournament.select_entrants([index])) for index in range(tournament.entrant_count)]
    survivals = [result.survival for result in results]
    summary = (
        "A strategy joins the field, with an equal share of the population. It survives if the replicator dynamics "
        f"come to a stable rest at which it has at least {MIN_SURVIVING_FRACTION:.0%}. "
        f"Tried: {f'{len(rows)} along ' if len(rows) > 1 else ''}{front_name}. "
        f"Surviving: {survivals.count(Survival.YES)}. Not surviving: {survivals.count(Survival.NO)}. "
        f"Undecided, as no such rest was reached: {survivals.count(Survival.UNDECIDED)}. "
        f"{sum(not result.invaders for result in results)} cannot be invaded by any single opponent."
    )
    table_rows = [
        [
            row + 1,
            *scores[:2],
            result.survival.value,
            None if result.final_fraction is None else round(result.final_fraction, 4),
            ", ".join(result.invaders),
            ", ".join(result.neutral_opponents),
        ]
        for row, scores, result in zip(rows, F, results, strict=True)
    ]
    header = ["row", "own", "opponent", "survives", "final share", "invaded by", "open to drift by"]
    caption = "An invader spreads when it is rare among the strategy's copies. One that only ties can drift in."
    return [summary, Table(caption, header, table_rows, "ecology")]


def _build_tournament_items(exact_opponents: ExactField, result: Result) -> tuple[list[ReportItem], list[ReportItem]]:
    """Return the items of the tournament section and those of the invasion section, from a single round robin."""
    ranked_entrants = select_front_entrants(result.X, FRONT_ENTRANT_COUNT)
    invasion_entrants = select_front_entrants(result.X, INVASION_ENTRANT_COUNT)
    try:
        tournament = play_field_tournament(
            exact_opponents, invasion_entrants | ranked_entrants, max_seconds=REPORT_SECONDS
        )
    except TimeEstimateError as error:
        return [str(error)], ["Survival and invasion are left out, as they need the tournament."]
    front_name = _get_front_name(result)
    legend = f"Strategies named evolved-N are row N of front.csv, {front_name}. They meet {exact_opponents.name}."
    ranking = tournament.select_entrants([tournament.names.index(name) for name in ranked_entrants]).to_table()
    rows = thinned(np.arange(len(result.X)), INVASION_ENTRANT_COUNT).tolist()
    F = zeroed(exact_opponents.compute_scores(result.X[rows]), exact_opponents.score_ranges[0])
    invasion_tournament = tournament.select_entrants(range(len(invasion_entrants)))
    return [legend, ranking], _build_invasion_items(invasion_tournament, front_name, rows, F)


def _build_champion_section(problem: IPD, exact_opponents: ExactField, result: Result) -> Section:
    if problem.coevolving:
        genome = result.X[0]
        title = f"The run's champion, against {exact_opponents.name}"
    else:
        objective = get_primary_objective(problem)
        genome = result.best(objective)[0]
        title = "The strategy with the highest score" if objective == "own" else f"The best strategy in {objective}"
    row = int((genome == result.X).all(axis=1).argmax())
    items: list[ReportItem] = [f"It is row {row + 1} of front.csv."]
    items += build_within_time_limit(lambda: explain_strategy(exact_opponents, genome, max_seconds=REPORT_SECONDS))
    if not isinstance(exact_opponents.encoding, LookUpTable):
        try:
            items.insert(DIAGRAM_INDEX, plot_strategy(exact_opponents.encoding, genome))
        except TooManyStatesError as error:
            items.append(str(error))
    return Section("best", title, items)


def build_sections(problem: IPD, result: Result) -> list[Section]:
    """Return the game's sections of the report on `result`."""
    exact_opponents = ExactField(problem)
    sections = []
    if problem.coevolving:
        exploitability = problem.reply_gain(result.mixture).describe_exploitability("match")
        sections.append(Section("reply", "The best reply", [exploitability]))
    elif sorted(list_objective_names(problem)) == ["opponent", "own"] and not problem.roster.players:
        sections.append(_build_front_section(problem, result))
    notes = [exact_opponents.note] if exact_opponents.note else []
    sections.append(Section("conclusion", "", [_summarize_front(problem, exact_opponents, result), *notes]))
    usage_items = build_within_time_limit(build_usage_items, exact_opponents, result.X, _get_front_name(result))
    ranking_items, invasion_items = _build_tournament_items(exact_opponents, result)
    return [
        *sections,
        Section("genes", f"Gene usage against {exact_opponents.name}", [*notes, *usage_items]),
        _build_champion_section(problem, exact_opponents, result),
        Section("tournament", "Tournament", [*notes, *ranking_items]),
        Section("ecology", "Survival and invasion", [*notes, *invasion_items]),
    ]
