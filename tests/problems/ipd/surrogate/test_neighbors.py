"""Rule advantages, and the mutations that they guide."""

import numpy as np
import pytest

from gameopt.games import Machine, memory_one
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.scoring.machine_pairs import play_machine_pairs
from gameopt_problems.ipd.surrogate.neighbors import NeighborProposer
from gameopt_problems.ipd.surrogate.problem import SurrogateProblem
from tests.support.ipd_analyses import WEIGHTED_OPPONENTS, sample_genomes

STEP_SIZE = 1e-7


def build_perturbed_machine(problem, genome, rule_index, choice_index, probability):
    """Return the machine of `genome` in which rule `rule_index` selects `choice_index` with `probability`.

    Each machine state is one choice, a (move, next state) pair.
    """
    state_count = problem.states
    choice_count = 2 * state_count
    identity = np.eye(choice_count)
    choice_probabilities = identity[(genome[:choice_count] * state_count + genome[choice_count + 1 :]).astype(int)]
    choice_probabilities[rule_index] = (
        choice_probabilities[rule_index] * (1 - probability) + identity[choice_index] * probability
    )
    transitions = np.tile(choice_probabilities.reshape(2, state_count, 1, -1).transpose(1, 2, 0, 3), (2, 2, 1, 1))
    start_distribution = identity[int(genome[choice_count]) * state_count]
    move_probabilities = np.repeat(np.eye(2), state_count, axis=0)
    return Machine(
        start_distribution, move_probabilities, np.broadcast_to(np.arange(choice_count), transitions.shape), transitions
    )


@pytest.mark.parametrize(
    ("states", "rounds", "end_chance"),
    [(1, 2, 0), (3, 15, 0), pytest.param(9, 12, 0.1, marks=pytest.mark.slow), (2, 1, 0)],
)
def test_advantage_equals_finite_difference_of_exact_score(states, rounds, end_chance):
    options = {"states": states, "rounds": rounds, "end_chance": end_chance}
    problem = IPD(strategy="fsm", noise=0.07, opponents=WEIGHTED_OPPONENTS, **options)
    match_settings = problem.conditions
    random_start_machine = memory_one([0.9, 0.2, 0.6, 0.1], 0.3)
    opponents = problem.roster._replace(machines=[*problem.roster.machines[:-1], random_start_machine])
    rng = np.random.default_rng(states)
    X = problem.space.sample(1, rng)
    (advantages,), _ = NeighborProposer(
        opponents, match_settings, states, match_settings.own_payoffs
    ).compute_advantages(X)
    for rule_index, choice_index in rng.integers(2 * states, size=(8, 2)):
        machines = [
            build_perturbed_machine(problem, X[0], rule_index, choice_index, step_size) for step_size in (0, STEP_SIZE)
        ]
        original_score, perturbed_score = (
            play_machine_pairs(machines, opponents.machines, match_settings)
            @ match_settings.own_payoffs
            @ opponents.weights
        )
        expected = (perturbed_score - original_score) / STEP_SIZE / opponents.weights.sum()
        assert advantages[rule_index, choice_index] == pytest.approx(expected, abs=1e-4)


def test_neighbor_scores_scale_with_payoffs():
    def compute_gains(payoffs):
        problem = IPD(strategy="fsm", states=6, noise=0.05, rounds=80, opponents=WEIGHTED_OPPONENTS, payoffs=payoffs)
        X = sample_genomes(problem, 20, seed=0)
        neighbors = SurrogateProblem(problem, problem.scorer).propose_neighbours(X, 24, np.random.default_rng(1))
        return problem.evaluate(np.vstack(neighbors))[:, 0].reshape(20, 24) - problem.evaluate(X)[:, :1]

    assert compute_gains((3072, 0, 5120, 1024)) == pytest.approx(1024 * compute_gains((3, 0, 5, 1)))


@pytest.mark.parametrize("states", [1, 2, 3, pytest.param(17, marks=pytest.mark.slow)])
def test_neighbors_are_valid_genomes(states):
    problem = IPD(strategy="fsm", states=states, noise=0.5, rounds=5, opponents=WEIGHTED_OPPONENTS)
    rng = np.random.default_rng(0)
    neighbors = SurrogateProblem(problem, problem.scorer).propose_neighbours(problem.space.sample(5, rng), 48, rng)
    assert problem.space.check(np.vstack(neighbors)).shape == (240, problem.n_var)
