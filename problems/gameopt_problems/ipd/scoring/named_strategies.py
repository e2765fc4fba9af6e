"""Scores named strategies from their machines, without a genome."""

import numpy as np

from gameopt import Array
from gameopt_problems.ipd.match_settings import MatchSettings
from gameopt_problems.ipd.named_genomes import build_named_machine
from gameopt_problems.ipd.objectives import MatchScores, requires_self_play
from gameopt_problems.ipd.opponents.opponent_set import OpponentSet
from gameopt_problems.ipd.strategies.classics import CLASSICS
from gameopt_problems.ipd.time_limits import REQUEST_SECONDS, check_time_estimate

from .machine_pairs import compute_self_play_scores, estimate_pair_seconds, play_machine_pairs
from .scorer import Scorer


def score_named_strategy(name: str, scorer: Scorer) -> Array:
    """Return the objectives of `scorer` for the strategy `name`. They must not include size, which needs a genome."""
    opponents = scorer.field
    match = scorer.match
    objective_names = scorer.objective_names
    machine = build_named_machine(name, match)
    opponents.require_machines(f"No genome of this encoding is equivalent to {name}. Scoring its machine")
    machines = [*opponents.machines, machine] if requires_self_play(objective_names) else opponents.machines
    check_time_estimate(f"Scoring {name}", estimate_pair_seconds([machine], machines, match), REQUEST_SECONDS)
    all_scores = play_machine_pairs([machine], machines, match) @ match.both_payoffs
    scores_by_opponent = all_scores[:, : len(opponents.machines)]
    scores = MatchScores(
        means=np.average(scores_by_opponent, axis=1, weights=opponents.weights),
        by_opponent=scores_by_opponent,
        self_play=all_scores[:, -1, 0],
        opponent_self_play=compute_self_play_scores(opponents.machines, match)
        if "fixation" in objective_names
        else None,
    )
    F, _ = scores.compute_objectives(objective_names, opponents.weights, scorer.moran_size)
    return F[0]


def score_classic_opponents(opponents: OpponentSet, match: MatchSettings, max_seconds: float) -> dict[str, Array]:
    """Return the mean (own, opponent) scores against `opponents` of each classic strategy among them, by name."""
    machines = dict(zip(opponents.names, opponents.machines, strict=False))
    classic_machines = {name: machine for name, machine in machines.items() if name in CLASSICS}
    if not classic_machines or opponents.players:
        return {}
    players = list(classic_machines.values())
    seconds = estimate_pair_seconds(players, opponents.machines, match)
    check_time_estimate("The place of the classic strategies", seconds, max_seconds)
    scores = play_machine_pairs(players, opponents.machines, match) @ match.both_payoffs
    return dict(zip(classic_machines, np.average(scores, axis=1, weights=opponents.weights), strict=True))
