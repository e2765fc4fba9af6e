"""Each `ipd` encoding as a rule for `reference_ipd.play_match`, and the test parameters that cover the encodings."""

from itertools import product

import numpy as np
import pytest

from tests.support.reference.reference_ipd import build_genome_rule

parametrize_encodings = pytest.mark.parametrize(
    "encoding_options",
    [
        {"strategy": "table", "memory": 2},
        {"strategy": "gambler", "memory": 1},
        {"strategy": "fsm", "states": 3},
        pytest.param({"strategy": "fsm", "states": 11}, marks=pytest.mark.slow),  # Compiles the kernel for two chunks.
        {"strategy": "smm", "states": 3},
    ],
    ids=str,
)
parametrize_noise = pytest.mark.parametrize("match_options", [{}, {"noise": 0.1, "end_chance": 0.2}], ids=str)


def _build_fsm_rule(genome, state_count):
    def get_move(own_moves, opponent_moves):
        state = 0
        move = genome[2 * state_count]
        for opponent_move in opponent_moves:
            rule_index = opponent_move * state_count + state
            move = genome[rule_index]
            state = genome[2 * state_count + 1 + rule_index]
        return move

    return get_move


def _compute_posterior_mean(likelihoods, values):
    total_likelihood = sum(likelihoods)
    return np.dot(likelihoods, values) / total_likelihood if total_likelihood else 0.0


def _compute_move_probability(intended_probability, move, noise):
    """Return the probability of observing `move`, if D is intended with probability `intended_probability`."""
    defect_probability = intended_probability * (1 - noise) + (1 - intended_probability) * noise
    return defect_probability if move else 1 - defect_probability


def _build_gambler_rule(genome, memory, noise):
    """Return a rule that marginalizes over the random premises, conditional on the own moves so far."""
    defect_probabilities = genome[: 4**memory]
    premise_probabilities = genome[4**memory :]
    premise_bits = list(product((0, 1), repeat=2 * memory))
    rules = [build_genome_rule([*defect_probabilities, *bits], memory) for bits in premise_bits]
    priors = [np.prod(np.where(bits, premise_probabilities, 1 - premise_probabilities)) for bits in premise_bits]

    def compute_likelihood(rule, own_moves, opponent_moves):
        return np.prod(
            [
                _compute_move_probability(rule(own_moves[:round_index], opponent_moves[:round_index]), move, noise)
                for round_index, move in enumerate(own_moves)
            ]
        )

    def compute_defect_probability(own_moves, opponent_moves):
        likelihoods = [
            prior * compute_likelihood(rule, own_moves, opponent_moves)
            for prior, rule in zip(priors, rules, strict=True)
        ]
        return _compute_posterior_mean(likelihoods, [rule(own_moves, opponent_moves) for rule in rules])

    return compute_defect_probability


def _build_smm_rule(genome, state_count, noise):
    """Return a rule that filters the hidden state with the forward algorithm."""
    probability_rows = genome.reshape(-1, state_count) / genome.reshape(-1, state_count).sum(axis=1, keepdims=True)
    move_by_state = np.arange(state_count) % 2

    def compute_defect_probability(own_moves, opponent_moves):
        belief = probability_rows[0]
        for own_move, opponent_move in zip(own_moves, opponent_moves, strict=True):
            transitions = probability_rows[1 + opponent_move * state_count : 1 + (1 + opponent_move) * state_count]
            belief = belief * _compute_move_probability(move_by_state, own_move, noise) @ transitions
        return _compute_posterior_mean(belief, move_by_state)

    return compute_defect_probability


def build_reference_rule(problem, genome):
    """Return the rule of `genome` in the encoding of `problem`."""
    match problem.strategy:
        case "table":
            return build_genome_rule(genome, problem.memory)
        case "gambler":
            return _build_gambler_rule(genome, problem.memory, problem.noise)
        case "fsm":
            return _build_fsm_rule(genome, problem.states)
    return _build_smm_rule(genome, problem.states, problem.noise)
