"""Converts machines and genomes to Axelrod players."""

from collections.abc import Sized

from gameopt import GameoptError
from gameopt.games import Machine
from gameopt_problems.ipd.strategies.detection import detect_genome_encoding, get_table_spec
from gameopt_problems.ipd.strategies.transition_table import build_genome_player_arguments, build_player_arguments

try:
    from .player import RulePlayer as RulePlayer
except ImportError:
    raise GameoptError(
        'Importing `axelrod` requires the axelrod extra. In the clone: pip install ".[axelrod]"'
    ) from None


def create_machine_player(machine: Machine, label: str) -> RulePlayer:
    """Return `machine` as an Axelrod player, whose `states` lists the machine's state in each turn of its match."""
    return RulePlayer(**build_player_arguments(machine, label))


def to_axelrod(genome: Sized) -> RulePlayer:
    """Return an Axelrod player for `genome`, which is the bits of a table or the text of any genome."""
    spec = detect_genome_encoding(genome) if isinstance(genome, str) else get_table_spec(len(genome))
    return RulePlayer(**build_genome_player_arguments(genome, spec.encoding))
