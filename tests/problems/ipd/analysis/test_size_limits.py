"""The documented limits on match length and opponent count."""

import pytest

import gameopt
from gameopt_problems.ipd import IPD


def test_documented_limits_are_enforced_exactly():
    with pytest.raises(gameopt.GameoptError, match="at most 2,000 rounds"):
        IPD(noise=0.1, rounds=2001)
    problem = IPD(opponents="soft-majority", rounds=5000)
    with pytest.raises(gameopt.GameoptError, match="estimated"):  # `rounds` is validated before `max_seconds`.
        problem.bound(max_seconds=0)
    with pytest.raises(gameopt.GameoptError, match="at most 5,000 rounds"):
        problem.with_options(rounds=5001).bound()
    with pytest.raises(gameopt.GameoptError, match="at most 100,000 opponents"):
        IPD(opponents=["classic16"] * 6250 + ["pavlov"])
