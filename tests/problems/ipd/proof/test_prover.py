"""Proven fronts, compared with enumeration and with optimizer runs."""

from itertools import count

import moocore
import numpy as np
import pytest

import gameopt
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.problem import BEST_FRONT_EPSILON
from gameopt_problems.ipd.proof import prover
from gameopt_problems.ipd.proof.branch_and_bound import search_subtree
from gameopt_problems.ipd.proof.prover import ProofInterrupted
from gameopt_problems.ipd.strategies.classics import CLASSICS

SMALL_PROBLEM_OPTIONS = {"rounds": 12, "opponents": ["tit-for-tat", "pavlov", "soft-majority", "periodic-ccd"]}


def compute_epsilon(F, front):
    """Return the additive ε by which the scores `F` exceed `front`."""
    return moocore.epsilon_additive(front * [-1, 1], ref=F * [-1, 1])


def sample_opponent(rng):
    def sample_moves(move_count):
        return "".join(rng.choice(list("CD"), move_count))

    def sample_state():
        return {"play": rng.choice([0, 1, 0.3]).item(), "on_c": str(rng.integers(3)), "on_d": str(rng.integers(3))}

    opponent_specs = [
        {"name": str(rng.choice(CLASSICS[:19]))},
        {"name": str(rng.choice(["soft-majority", "hard-majority", "gradual", "contrite-tit-for-tat"]))},
        {"genome": sample_moves(rng.choice([6, 20]))},
        {"pattern": sample_moves(rng.integers(1, 6))},
        {"chances": rng.random(4).round(1).tolist(), "opening": rng.choice([0, 0.5, 1]).item()},
        {"states": {str(state_index): sample_state() for state_index in range(3)}},
    ]
    return opponent_specs[rng.integers(len(opponent_specs))] | {"weight": rng.choice([1, 0.1, 7]).item()}


def sample_problem(seed, memory, max_rounds):
    rng = np.random.default_rng(seed)
    payoffs = np.array([3, 0, 5, 1]) if rng.random() < 0.5 else rng.normal(size=4)
    return IPD(
        memory=memory,
        rounds=int(rng.integers(1, max_rounds + 1)),
        payoffs=(payoffs * rng.choice([1, 1e-9, 1e9])).tolist(),
        noise=rng.choice([0, 0, 0, 0.05, 1]).item(),
        end_chance=rng.choice([0, 0, 0.1]).item(),
        opponents=[sample_opponent(rng) for _ in range(rng.integers(1, 7))],
    )


@pytest.fixture(scope="module")
def problem():
    return IPD(**SMALL_PROBLEM_OPTIONS)


@pytest.fixture(scope="module")
def exact_proof(problem):
    return problem.prove(0, initial=[])


@pytest.mark.parametrize(
    ("memory", "seed"),
    [pytest.param(1 if seed < 60 else 2, seed, marks=() if seed < 20 else pytest.mark.slow) for seed in range(68)],
)
def test_proof_without_initial_genomes_agrees_with_enumeration(memory, seed):
    problem = sample_problem(seed, memory, max_rounds=39 if memory == 1 else 13)
    _, true_front = gameopt.enumerate_front(problem)
    max_score = problem.rounds * np.abs(problem.payoffs).max()
    tolerance = 1e-9 * max_score
    for epsilon in (0, max_score / 50):
        proof = problem.prove(epsilon, initial=[])
        assert proof.complete
        assert epsilon <= proof.epsilon <= max(epsilon, tolerance)
        assert compute_epsilon(true_front, proof.F) <= proof.epsilon
        assert np.array_equal(problem.evaluate(proof.X), proof.F)
    assert problem.prove(0, objective="own").F[:, 0] == pytest.approx(true_front[:1, 0], abs=tolerance)
    assert problem.prove(0, objective="opponent").F[:, 1] == pytest.approx(true_front[-1:, 1], abs=tolerance)


@pytest.mark.slow
def test_optimizer_does_not_exceed_the_exact_front_at_memory_three(problem, exact_proof):
    result = gameopt.optimize(problem, budget=60_000, seed=1)
    assert compute_epsilon(result.F, exact_proof.F) <= exact_proof.epsilon < 1e-8
    assert len(exact_proof.F) > 10
    assert compute_epsilon(exact_proof.F, result.F) < 0.5


@pytest.mark.slow
def test_optimizer_does_not_exceed_the_proven_front_against_stochastic_opponents():
    problem = IPD(rounds=30, opponents=["tit-for-tat", "spiteful", "soft-majority", "always-defect", "random"])
    proof = problem.prove(0.05)
    assert compute_epsilon(gameopt.optimize(problem, budget=60_000, seed=1).F, proof.F) <= proof.epsilon == 0.05


def test_proof_finds_the_points_missing_from_the_initial_front(problem, exact_proof):
    point_count = len(exact_proof.X)
    retained_indices = np.r_[1 : point_count // 3, 2 * point_count // 3 : point_count - 1]
    assert compute_epsilon(exact_proof.F, exact_proof.F[retained_indices]) > 0.1
    assert pytest.approx(exact_proof.F) == problem.prove(0, initial=exact_proof.X[retained_indices]).F


def test_every_partial_proof_has_a_valid_epsilon(problem, exact_proof, monkeypatch):
    monkeypatch.setattr(prover, "MAX_SUBTREE_COST", 100_000)
    proofs = []
    problem.prove(0.01, initial=[], progress=proofs.append)
    assert len(proofs) > 5
    assert [proof.complete for proof in proofs] == [False] * (len(proofs) - 1) + [True]
    assert compute_epsilon(exact_proof.F, proofs[0].F) > 0.01
    for proof in proofs:
        assert compute_epsilon(exact_proof.F, proof.F) <= proof.epsilon
    assert proofs[0].epsilon > proofs[-2].epsilon > proofs[-1].epsilon == 0.01


def test_interrupted_or_timed_out_proof_has_a_valid_epsilon(problem, exact_proof, monkeypatch):
    call_counter = count()

    def search_with_interrupt(*arguments):
        if next(call_counter) == 40:
            raise KeyboardInterrupt
        return search_subtree(*arguments)

    monkeypatch.setattr(prover, "MAX_SUBTREE_COST", 100_000)
    monkeypatch.setattr(prover, "search_subtree", search_with_interrupt)
    with pytest.raises(ProofInterrupted) as interruption:
        problem.prove(0, initial=[])
    for proof in (interruption.value.proof, problem.prove(0, initial=[], time_limit=0)):
        assert not proof.complete
        assert 0 < compute_epsilon(exact_proof.F, proof.F) <= proof.epsilon < np.inf


def test_proof_is_independent_of_the_thread_count(problem, monkeypatch):
    proofs = []
    for thread_count in (1, 3):
        monkeypatch.setattr("numba.get_num_threads", lambda thread_count=thread_count: thread_count)
        proofs.append(problem.prove(0.2, initial=[]))
    assert np.array_equal(proofs[0].X, proofs[1].X)
    assert proofs[0].nodes == proofs[1].nodes


@pytest.mark.parametrize("payoffs", [(0, 0, 0, 0), (2, 2, 2, 2), (1e9 + 3, 1e9, 1e9 + 5, 1e9 + 1), (-1, -3, 0, -2)])
def test_proof_holds_for_constant_offset_and_negative_payoffs(payoffs):
    problem = IPD(memory=1, payoffs=payoffs, opponents=SMALL_PROBLEM_OPTIONS["opponents"])
    proof = problem.prove(0)
    assert proof.complete
    assert compute_epsilon(problem.evaluate(problem.space.enumerate_genomes(0, 64)), proof.F) <= proof.epsilon


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, {"epsilon": -1}, "epsilon must be"),
        ({}, {"epsilon": np.nan}, "epsilon must be"),
        ({}, {"epsilon": "0.1"}, "epsilon must be"),
        ({}, {"epsilon": 1, "time_limit": -1}, "time_limit must be"),
        ({}, {"epsilon": 1, "objective": "mine"}, "objective"),
        ({"strategy": "fsm"}, {"epsilon": 1}, "got strategy='fsm'"),
        ({"opponents": "population"}, {"epsilon": 1}, "requires fixed opponents"),
        ({"rounds": 2000}, {"epsilon": 1}, "too large"),
        ({"rounds": 100_000, "memory": 5, "opponents": ["random"] * 30}, {"epsilon": 1}, "too large"),
    ],
)
def test_invalid_argument_or_unsupported_problem_raises_error(options, arguments, message):
    with pytest.raises(gameopt.GameoptError, match=message):
        IPD(**options).prove(**arguments)


def test_bundled_front_epsilon_dominates_a_regression_genome():
    problem = IPD()
    F = problem.evaluate("DCDDDCDCDDCCCDCDCDCDDDDDCDDDCDDDCDCDCDCDCCDDDCCDDDCDCDDDDCDCCDCDCCCCCD")
    assert compute_epsilon(F, problem.known_front()) <= BEST_FRONT_EPSILON
