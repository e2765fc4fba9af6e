"""A reference implementation of `ipd` matches, which enumerates every sequence of moves.

A rule is a function from the own and the opponent's move history to the probability of D.
"""

from collections import defaultdict

import numpy as np

C = 0
D = 1


def _play_remorseful_prober(own_moves, opponent_moves):
    has_probed = is_remorseful = False
    for round_index, (own_move, opponent_move) in enumerate(zip(own_moves, opponent_moves, strict=True)):
        can_probe = round_index > 0 and opponent_moves[round_index - 1] == C and not is_remorseful
        is_remorseful = has_probed and opponent_move == D
        has_probed = can_probe and own_move == D and not is_remorseful
    return 0 if is_remorseful or not own_moves else opponent_moves[-1] or 0.01


RULES = {
    "always-cooperate": lambda own_moves, opponent_moves: C,
    "always-defect": lambda own_moves, opponent_moves: D,
    "tit-for-tat": lambda own_moves, opponent_moves: opponent_moves[-1] if opponent_moves else C,
    "suspicious-tit-for-tat": lambda own_moves, opponent_moves: opponent_moves[-1] if opponent_moves else D,
    "pavlov": lambda own_moves, opponent_moves: own_moves[-1:] != opponent_moves[-1:],
    "spiteful": lambda own_moves, opponent_moves: D in opponent_moves,
    "periodic-cd": lambda own_moves, opponent_moves: len(own_moves) % 2,
    "periodic-ddc": lambda own_moves, opponent_moves: len(own_moves) % 3 != 2,
    "periodic-ccd": lambda own_moves, opponent_moves: len(own_moves) % 3 == 2,
    "tit-for-two-tats": lambda own_moves, opponent_moves: opponent_moves[-2:] == (D, D),
    "hard-tit-for-tat": lambda own_moves, opponent_moves: D in opponent_moves[-3:],
    "soft-majority": lambda own_moves, opponent_moves: opponent_moves.count(D) > opponent_moves.count(C),
    "hard-majority": lambda own_moves, opponent_moves: opponent_moves.count(D) >= opponent_moves.count(C),
    "random": lambda own_moves, opponent_moves: 0.5,
    "naive-prober": lambda own_moves, opponent_moves: (opponent_moves[-1] or 0.01) if opponent_moves else C,
    "remorseful-prober": _play_remorseful_prober,
}


def get_history_index(genome, memory, own_moves, opponent_moves):
    """Return the index of the gene that the lookup table `genome` reads after these moves."""
    premise_moves = [int(bit) for bit in genome[4**memory :]]
    move_pairs = [
        *zip(premise_moves[::2], premise_moves[1::2], strict=True),
        *zip(own_moves, opponent_moves, strict=True),
    ]
    return int("".join(str(own_move + 2 * opponent_move) for own_move, opponent_move in move_pairs[-memory:]), 4)


def build_genome_rule(genome, memory):
    """Return the rule of the lookup table `genome`."""
    return lambda own_moves, opponent_moves: genome[get_history_index(genome, memory, own_moves, opponent_moves)]


def play_match(first_rule, second_rule, rounds, payoffs=(3, 0, 5, 1), noise=0.0, end_chance=0.0, callback=None):
    """Return both expected totals. `callback(own_moves, other_moves, weight)` is called before each possible round."""
    R, S, T, P = payoffs
    payoffs_by_moves = {(C, C): (R, R), (C, D): (S, T), (D, C): (T, S), (D, D): (P, P)}
    path_probabilities = {((), ()): 1.0}
    total_payoffs = np.zeros(2)
    for round_index in range(rounds):
        next_path_probabilities = defaultdict(float)
        survival_probability = (1 - end_chance) ** round_index
        for (own_moves, opponent_moves), probability in path_probabilities.items():
            if callback:
                callback(own_moves, opponent_moves, probability * survival_probability)
            intended_probabilities = (
                float(first_rule(own_moves, opponent_moves)),
                float(second_rule(opponent_moves, own_moves)),
            )
            own_defect_probability, opponent_defect_probability = (
                defect_probability * (1 - noise) + (1 - defect_probability) * noise
                for defect_probability in intended_probabilities
            )
            for (own_move, opponent_move), round_payoffs in payoffs_by_moves.items():
                own_probability = own_defect_probability if own_move else 1 - own_defect_probability
                opponent_probability = opponent_defect_probability if opponent_move else 1 - opponent_defect_probability
                if path_probability := probability * own_probability * opponent_probability:
                    next_path_probabilities[(*own_moves, own_move), (*opponent_moves, opponent_move)] += (
                        path_probability
                    )
                    total_payoffs += path_probability * survival_probability * np.array(round_payoffs)
        path_probabilities = next_path_probabilities
    return total_payoffs
