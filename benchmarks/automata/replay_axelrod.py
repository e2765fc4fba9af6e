"""Verify each learned machine against its Axelrod player in more matches than the tests play, and count the states.

Run it as `python -m benchmarks.automata.replay_axelrod`.
"""

import axelrod as axl

from gameopt_problems.ipd.axelrod_machines import is_learned, machine_of
from gameopt_problems.ipd.match_settings import MatchSettings
from tests.support.reference.reference_replay import matches_player_behavior

PAYOFFS = (3, 0, 5, 1)
MATCH_COUNT = 40


def verify_machines(rounds: int, noise: float) -> None:
    settings = MatchSettings(PAYOFFS, rounds, noise, 0)
    exact_pairs = [
        (strategy(), machine)
        for strategy in axl.short_run_time_strategies
        if (machine := machine_of(strategy(), settings))
    ]
    learned_pairs = [(player, machine) for player, machine in exact_pairs if is_learned(player, settings)]
    mismatched_players = [
        player
        for player, machine in learned_pairs
        if not matches_player_behavior(player, machine, settings, MATCH_COUNT)
    ]
    active_state_count = sum(
        machine.compute_mean_active_state_count(rounds)
        for _, machine in exact_pairs
        if noise or not machine.deterministic
    )
    print(
        f"{rounds} rounds, noise {noise}: {len(exact_pairs)} exact, {len(learned_pairs)} learned, "
        f"{active_state_count:.0f} live states"
    )
    print(f"  disagree with the real player: {mismatched_players}", flush=True)


def main() -> None:
    for rounds in (200, 150):
        for noise in (0.05, 0):
            verify_machines(rounds, noise)


if __name__ == "__main__":
    main()
