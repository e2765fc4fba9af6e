"""The train-test split and the held-out opponents."""

from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.strategies.classics import CLASSIC_SETS


def test_split_partitions_the_opponents_independently_of_the_match_settings():
    problem = IPD(opponents="classic23", test_share=1 / 3)
    training_names = problem.roster.names
    test_names = problem.held_out().roster.names
    assert len(test_names) == 8
    assert sorted(training_names + test_names) == sorted(IPD(opponents="classic23").roster.names)
    assert problem.with_options(noise=0.1, strategy="fsm").roster.names == training_names
    assert problem.with_options(test_seed=1).roster.names != training_names


def test_held_out_opponents_are_the_unused_classics_that_the_payoffs_allow():
    assert IPD().held_out().roster.names == CLASSIC_SETS["extra7"]
    assert "zd-gtft-2" not in IPD(payoffs=(30, 0, 50, 1)).held_out().roster.names
    assert IPD(opponents="classic23").held_out() is None
