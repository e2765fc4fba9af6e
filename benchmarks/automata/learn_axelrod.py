"""Learn automata for Axelrod's short-run-time players, and write the cache that is bundled with gameopt.

Run it as `python -m benchmarks.automata.learn_axelrod`.
"""

from time import process_time

import axelrod as axl

from gameopt_problems.ipd.automaton_learning.learner import learn_machine
from gameopt_problems.ipd.automaton_learning.machine_cache import CacheEntry, get_match_conditions, save_cache
from gameopt_problems.ipd.axelrod_machines import build_match_attributes, convert_table_player, is_within_state_limit
from gameopt_problems.ipd.match_settings import MatchSettings

PAYOFFS = (3, 0, 5, 1)
MATCH_LENGTHS = (200, 150)
NOISE = 0.05
MAX_QUERIES = 300_000


def learn_cache_entries(player: axl.Player) -> list[CacheEntry]:
    """Return the fewest machines for `player` that cover all `MATCH_LENGTHS`, with and without noise."""
    entries: list[CacheEntry] = []
    for noise in (NOISE, 0):
        for rounds in MATCH_LENGTHS:
            settings = MatchSettings(PAYOFFS, rounds, noise, 0)
            if any(entry.is_valid_for(settings) for entry in entries):
                continue
            result = learn_machine(player, build_match_attributes(settings), rounds, bool(noise), MAX_QUERIES)
            if result is None or not is_within_state_limit(result.machine, settings):
                break
            conditions = {name: get_match_conditions(settings)[name] for name in sorted(result.attributes_read)}
            player_name = type(player).__name__
            entries.append(CacheEntry(player_name, axl.__version__, rounds, bool(noise), conditions, result.machine))
    return entries


def format_entry(entry: CacheEntry) -> str:
    return f"{len(entry.machine.play)} states{'' if entry.supports_noise else ' without noise'}"


def main() -> None:
    all_entries = []
    for strategy in axl.short_run_time_strategies:
        if convert_table_player(strategy(), MatchSettings(PAYOFFS, 10, NOISE, 0)):
            continue
        start_time = process_time()
        entries = learn_cache_entries(strategy())
        cpu_seconds = process_time() - start_time
        print(f"{strategy.__name__:30}{cpu_seconds:5.1f} s  {', '.join(map(format_entry, entries))}", flush=True)
        all_entries += entries
    save_cache(all_entries)


if __name__ == "__main__":
    main()
