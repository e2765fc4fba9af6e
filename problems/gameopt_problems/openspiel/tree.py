"""Loading of OpenSpiel games, and their conversion to sequence form by one traversal of the game tree."""

from types import ModuleType
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gameopt import GameoptError

from .sequence_form import InformationState, SequenceForm

MAX_HISTORIES = 100_000
MAX_GENES = 20_000
MAX_MOVES = 200
"""Per history. A state's size grows with its history, so a deep tree is slow to traverse even if it is narrow."""
MAX_MESSAGE_LENGTH = 300
PERFECT_RECALL_PARAMETERS: dict[str, dict[str, object]] = {
    "goofspiel": {"imp_info": True},
    "liars_dice_ir": {"name": "liars_dice"},
}


def import_pyspiel() -> ModuleType:
    """Import pyspiel, or raise `GameoptError` with installation instructions."""
    try:
        import pyspiel
    except ImportError:
        raise GameoptError(
            'pyspiel is not installed. In the repository root, run: pip install ".[openspiel]"'
        ) from None
    return pyspiel


def load_game(game_string: str) -> Any:
    """Load `game_string`. Simultaneous moves are converted to unobserved sequential moves."""
    pyspiel = import_pyspiel()
    if (short_name := game_string.partition("(")[0]) not in pyspiel.registered_names():
        raise GameoptError(f"OpenSpiel has no game {short_name!r}. pyspiel.registered_names() lists its games.")
    try:
        game = pyspiel.load_game(game_string)
    except (RuntimeError, ValueError, IndexError) as error:
        raise GameoptError(
            f"OpenSpiel cannot load game={game_string!r}: {str(error).strip()[:MAX_MESSAGE_LENGTH]}"
        ) from None
    game_type = game.get_type()
    if game.num_players() != 2:
        raise GameoptError(f"game={game_string!r} must have two players, got {game.num_players()}.")
    if game_type.chance_mode == game_type.ChanceMode.SAMPLED_STOCHASTIC:
        raise GameoptError(
            f"game={game_string!r} samples its chance moves (SAMPLED_STOCHASTIC), "
            "but exact scores require their probabilities."
        )
    if not game_type.provides_information_state_string or game_type.dynamics == game_type.Dynamics.MEAN_FIELD:
        raise GameoptError(
            f"game={game_string!r} provides no strings for its information states, which a tabular policy requires."
        )
    return pyspiel.convert_to_turn_based(game) if game_type.dynamics == game_type.Dynamics.SIMULTANEOUS else game


def _format_recall_hint(game_string: str) -> str:
    """Return a sentence that names a variant of `game_string` with perfect recall, or "" if none is known."""
    pyspiel = import_pyspiel()
    parameters = pyspiel.game_parameters_from_string(game_string)
    if parameters["name"] not in PERFECT_RECALL_PARAMETERS:
        return ""
    variant_name = pyspiel.game_parameters_to_string(parameters | PERFECT_RECALL_PARAMETERS[parameters["name"]])
    return "" if variant_name == game_string else f" The variant game={variant_name!r} has perfect recall."


class _TreeTraversal:
    """A depth-first traversal. A sequence's index is the gene of its last action plus 1, or 0 if it is empty."""

    def __init__(self, game_name: str) -> None:
        self._game_name = game_name
        self._history_count = 0
        self.gene_count = 0
        self.information_states: dict[tuple[int, str], InformationState] = {}
        self.leaves: list[tuple[float, ...]] = []
        """Both players' sequences, then both returns multiplied by the probability of the chance moves."""

    def _check_count_limit(self, item_count: int, max_count: int, item_name: str) -> None:
        if item_count > max_count:
            raise GameoptError(
                f"game={self._game_name!r} is too large for a tabular policy: it has over {max_count:,} {item_name}."
            )

    def _register_information_state(self, state: Any, player: int, parent_sequence: int) -> InformationState:
        """Return the information state of the `pyspiel.State` `state`, and check it for perfect recall."""
        state_string = state.information_state_string(player)
        actions = tuple(state.legal_actions())
        if (player, state_string) not in self.information_states:
            self._check_count_limit(self.gene_count + len(actions), MAX_GENES, "actions over all information states")
            action_names = tuple(state.action_to_string(player, action) for action in actions)
            self.information_states[player, state_string] = InformationState(
                player, state_string, actions, action_names, parent_sequence, self.gene_count
            )
            self.gene_count += len(actions)
        information_state = self.information_states[player, state_string]
        if information_state.parent_sequence != parent_sequence:
            message = (
                f"The game {self._game_name!r} has imperfect recall: player {player} reaches the information state "
                f"{state_string!r:.80} by different sequences of its actions."
            )
            raise GameoptError(message + _format_recall_hint(self._game_name))
        if information_state.actions != actions:
            raise GameoptError(
                f"In game={self._game_name!r}, the information state {state_string!r:.80} of player {player} "
                f"has inconsistent legal actions: {information_state.actions} and {actions}."
            )
        return information_state

    def visit_subtree(self, state: Any, sequences: tuple[int, int], reach_probability: float, depth: int) -> None:
        """Record the `pyspiel.State` `state` and its descendants. `reach_probability` covers only chance moves."""
        self._history_count += 1
        self._check_count_limit(self._history_count, MAX_HISTORIES, "histories")
        self._check_count_limit(depth, MAX_MOVES, "moves in one history")
        if state.is_terminal():
            first_return, second_return = state.returns()
            self.leaves.append((*sequences, reach_probability * first_return, reach_probability * second_return))
        elif state.is_chance_node():
            for outcome, probability in state.chance_outcomes():
                self.visit_subtree(state.child(outcome), sequences, reach_probability * probability, depth + 1)
        else:
            player = state.current_player()
            information_state = self._register_information_state(state, player, sequences[player])
            for sequence, action in enumerate(information_state.actions, information_state.first_gene + 1):
                child_sequences = (sequences[0], sequence) if player else (sequence, sequences[1])
                self.visit_subtree(state.child(action), child_sequences, reach_probability, depth + 1)


def build_sequence_form(game_string: str) -> SequenceForm:
    """Return the sequence form of `game_string`."""
    game = load_game(game_string)
    traversal = _TreeTraversal(game_string)
    try:
        traversal.visit_subtree(game.new_initial_state(), sequences=(0, 0), reach_probability=1.0, depth=0)
    except RuntimeError as error:
        raise GameoptError(
            f"OpenSpiel cannot traverse game={game_string!r}: {str(error).strip()[:MAX_MESSAGE_LENGTH]}"
        ) from None
    if not traversal.gene_count:
        raise GameoptError(f"game={game_string!r} has no decision node.")
    rows, columns, *returns = np.array(traversal.leaves).T
    indices = (rows.astype(int), columns.astype(int))
    shape = (traversal.gene_count + 1, traversal.gene_count + 1)
    payoffs = [csr_array((values, indices), shape) for values in returns]
    return SequenceForm(list(traversal.information_states.values()), payoffs)
