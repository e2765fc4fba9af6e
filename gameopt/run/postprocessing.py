"""Measurements for the analysis that require the problem instance. They are taken after a run, outside its budget."""

from dataclasses import replace

import numpy as np

from gameopt.coevolution.cross_play import compute_cross_play, supports_cross_play
from gameopt.coevolution.problem import MatchProblem
from gameopt.core.capabilities import get_hook, get_proven_epsilon
from gameopt.core.errors import GameoptError
from gameopt.core.fronts.pareto import thinned
from gameopt.core.gene_effects import count_effect_evaluations, gene_effects
from gameopt.core.problem import Problem, get_reference_problem
from gameopt.core.randomness import SeedContext, SeedStream
from gameopt.core.redaction import redact_text
from gameopt.core.result import Result
from gameopt.core.typing import Array

from .policies.final_selection import MIN_SAMPLE_COUNT

MAX_MEASURED_GENOMES = 50
MAX_CIAO_CHAMPIONS = 25
EFFECT_FRACTION = 0.02
"""The evaluations for gene effects, as a fraction of the budget, if the problem reports no gene usage."""
MAX_EFFECT_FRACTION = 0.25
"""The budget fraction for gene effects in a single run's report. It also limits the evaluations for one genome."""
MIN_REPORT_EVALUATIONS = 500


def _measure_strategies(result: Result, game: MatchProblem) -> dict[str, Array]:
    """Return the exploitability curve and the champions' cross-play, which is sampled twice if `game.noisy`."""
    champions = result.profiles("champions")
    evaluation_counts = thinned(np.array(list(champions)), MAX_CIAO_CHAMPIONS)
    players = [champions[evaluation_count] for evaluation_count in evaluation_counts]
    samples = [
        compute_cross_play(game, players, players, (result.seed, SeedStream.CHAMPION_MATCHES, sample_index))
        for sample_index in range(2 if game.noisy else 1)
    ]
    measurements = {
        "ciao": np.array([payoffs for payoffs, _ in samples]),
        "ciao_generations": np.searchsorted(result.history.evaluations, evaluation_counts) + 1,
        "measuring_matches": np.array(sum(match_count for _, match_count in samples)),
    }
    if game.has_exploitability:
        with SeedContext(game, (result.seed, SeedStream.PROGRESS_METRIC)):
            exploitability_curve = [
                (evaluation_count, game.exploitability(*profile))
                for evaluation_count, profile in result.profiles().items()
            ]
        measurements["exploitability"] = np.array(exploitability_curve, dtype=float)
        if not np.isfinite(measurements["exploitability"]).all():
            raise GameoptError(
                f"The exploitability of {game.name} must be a finite number, but was NaN or infinite: got "
                f"{measurements['exploitability'][~np.isfinite(measurements['exploitability'])][0]}."
            )
    return measurements


def _measure_genes(problem: Problem, X: Array, budget: int, is_for_report: bool) -> dict[str, Array]:
    """Return the mean gene usage of the front `X`, or else its mean gene effects if `budget` is large enough."""
    if problem.has_usage:
        gene_usage = problem.details(thinned(X, MAX_MEASURED_GENOMES), seed=0).usage
        return {} if gene_usage is None else {"usage": gene_usage.mean(axis=0)}
    if not (is_for_report or problem.kind == "exact"):
        return {}
    evaluations_per_genome = count_effect_evaluations(problem.space)
    report_budget = max(int(MAX_EFFECT_FRACTION * budget), MIN_REPORT_EVALUATIONS) if is_for_report else 0
    if evaluations_per_genome > max(MAX_EFFECT_FRACTION * budget, report_budget):
        return {}
    genome_count = np.clip(
        int(max(EFFECT_FRACTION * budget, report_budget) / evaluations_per_genome), 1, MAX_MEASURED_GENOMES
    )
    effects = gene_effects(problem, thinned(X, genome_count))
    return {"effects": effects[:, :, 0].mean(axis=0), "effects_by_objective": effects.mean(axis=0)}


def compute_measurements(
    result: Result, reference_problem: Problem | None, held_out_problem: Problem | None, is_for_report: bool = False
) -> dict[str, Array]:
    """Return the front's gene usage or effects, its held-out scores, and the strategy metrics of a coevolving run."""
    X = result.comparable_front()[0]
    measurements: dict[str, Array] = {}
    if supports_cross_play(result.source) and result.profiles() and "ciao" not in result.measurements:
        measurements |= _measure_strategies(result, result.source)
    if reference_problem is None or not len(X):
        return measurements
    measurements |= _measure_genes(reference_problem, X, result.budget, is_for_report)
    if held_out_problem:
        samples = [
            held_out_problem.evaluate(X, (result.seed, sample_index, SeedStream.HELD_OUT))
            for sample_index in range(MIN_SAMPLE_COUNT if held_out_problem.noisy else 1)
        ]
        measurements["held_out"] = np.mean(samples, axis=0)
    return measurements


def add_measurements(result: Result, problem: Problem, is_for_report: bool = False) -> Result:
    """Return a single run's `result` with its measurements, the notes of the `remarks` hook, and the known front.

    A study stores the known front once, in its index, and so calls `compute_measurements`.
    """
    reference_problem = get_reference_problem(problem)
    held_out_problem = reference_problem and reference_problem.held_out()
    measurements = compute_measurements(result, reference_problem, held_out_problem, is_for_report)
    if "known_front" not in result.measurements:
        known_front = get_hook(reference_problem or problem, "known_front")()
        if known_front is not None:
            measurements["known_front"] = np.array(known_front, float)
            measurements["proven_epsilon"] = np.array(get_proven_epsilon(reference_problem or problem), float)
    summary_notes = get_hook(problem, "remarks")(result.X[0]) if len(result.X) else ()
    notes = dict.fromkeys(map(redact_text, [*result.notes, *summary_notes]))
    return replace(result, measurements=result.measurements | measurements, notes=tuple(notes))
