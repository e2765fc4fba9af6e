"""The explanation of a single strategy."""

import pytest

from gameopt.games import memory_one
from gameopt_problems._shared.state_diagram import TooManyStatesError
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.report.explanation import explain_strategy, plot_strategy
from gameopt_problems.ipd.strategies.classics import build_classic_machine
from tests.support.ipd_analyses import CHAMPION, get_tables, join_text


def test_champion_explanation_lists_largest_loss_first_and_a_valid_reduction():
    problem = IPD()
    report_items = explain_strategy(ExactField(problem), CHAMPION)
    rule_table, gene_table, _ = get_tables(report_items)
    label, _, usage_percentage, loss, *_ = next(row for row in gene_table.rows if row[2] is not None)
    assert (label, round(usage_percentage, 2), round(loss)) == ("STP", 0.35, 84)

    moves_by_history = dict(rule_table.rows)
    reduced_table = "".join(
        moves_by_history.get(history, moves_by_history["anything else"]) for history in problem.gene_labels()[:64]
    )
    own_score, opponent_score = problem.evaluate(reduced_table + CHAMPION[64:])[0]
    assert f"it scores {own_score:.2f} and its opponents {opponent_score:.2f}" in join_text(report_items)
    assert own_score >= problem.evaluate(CHAMPION)[0, 0] - 3.75
    assert len(moves_by_history) - 1 <= 14
    assert "fewer may do" in join_text(report_items)


@pytest.mark.parametrize(
    ("options", "genome", "expected"),
    [
        ({"memory": 3}, "CDDC" * 16 + "C" * 6, "(1, 0, 0, 1), and 1 in"),
        ({"strategy": "gambler", "memory": 1}, [0.1, 0.2, 0.3, 0.4, 0, 0.5], "(0.9, 0.7, 0.8, 0.6), and 0.8 in"),
        ({"strategy": "fsm", "states": 2}, [0, 0, 1, 1, 1, 1, 0, 0, 1], "(1, 0, 1, 0), and 0 in"),
        ({"strategy": "smm", "states": 2}, [1, 1, 1, 0, 0.3, 0.1, 0, 1, 0.1, 0.4], "(1, 0, 0.75, 0.2), and 0.5 in"),
        ({"strategy": "smm", "states": 2, "noise": 0.1}, [1, 1, 1, 0, 0.3, 0.1, 0, 1, 0.1, 0.4], None),
        ({}, CHAMPION, None),
    ],
)
def test_only_memory_one_strategies_are_written_as_four_probabilities(options, genome, expected):
    explanation_text = join_text(explain_strategy(ExactField(IPD(rounds=10, **options)), genome))
    assert expected in explanation_text if expected else "memory-one" not in explanation_text


def test_machine_has_the_scores_and_match_table_of_the_equivalent_genome():
    exact_opponents = ExactField(IPD(memory=1))
    machine_items = explain_strategy(exact_opponents, memory_one([1, 0, 1, 0], 1))
    genome_items = explain_strategy(exact_opponents, "CCDDCC")
    assert machine_items[0] == genome_items[0]
    assert [table.cells() for table in get_tables(machine_items)] == [get_tables(genome_items)[-1].cells()]


def test_counting_machine_is_explained_but_too_large_to_plot():
    problem = IPD(memory=1)
    machine = build_classic_machine("soft-majority", problem.conditions)
    expected_score = problem.classic_scores()["soft-majority"][0]
    assert f"It scores {expected_score:.2f}" in explain_strategy(ExactField(problem), machine)[0]
    with pytest.raises(TooManyStatesError):
        plot_strategy(problem.encoding, machine)
