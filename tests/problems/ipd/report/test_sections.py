"""The report sections of runs and studies, for every encoding and opponent type."""

from typing import override

import pytest

import gameopt
from gameopt.report import Picture
from gameopt_problems.ipd import IPD
from gameopt_problems.ipd.exact_field import ExactField
from gameopt_problems.ipd.objectives import OBJECTIVES
from gameopt_problems.ipd.report.explanation import explain_strategy
from gameopt_problems.ipd.report.sections import build_sections, build_study_parts
from tests.support.ipd_analyses import (
    SMALL_ENCODINGS,
    create_small_problem,
    get_tables,
    join_paragraphs,
    join_text,
    sample_table_texts,
)


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        ("table", {"objectives": ["opponent", "own"]}),
        pytest.param("table", {"objectives": ["size"]}, marks=pytest.mark.slow),
        pytest.param("gambler", {"objectives": list(OBJECTIVES)[::-1], "noise": 0.05}, marks=pytest.mark.slow),
        ("fsm", {"objectives": ["self_play", "own", "size"]}),
        pytest.param("smm", {"objectives": ["fixation", "worst_case"]}, marks=pytest.mark.slow),
        ("fsm", {"opponents": "population"}),
    ],
)
def test_report_has_all_tables_and_figures_with_correct_scores(strategy, options):
    problem = create_small_problem(strategy, **options)
    result = gameopt.optimize(problem, "random", budget=100, seed=0)
    report_items = [item for section in build_sections(problem, result) for item in section.parts]
    tables_by_name = {table.name: table for table in get_tables(report_items)}
    assert {"knock-outs", "rules", "tournament", "ecology"} <= tables_by_name.keys()
    figure_names = {item.name for item in report_items if isinstance(item, Picture)}
    assert {"bit-usage", "machine" if "states" in SMALL_ENCODINGS[strategy] else "bit-usage-map"} <= figure_names

    reference_problem = create_small_problem(strategy, noise=problem.noise)
    for row in tables_by_name["rules"].rows:
        cells_by_column = dict(zip(tables_by_name["rules"].header, row, strict=True))
        reduced_genome = reference_problem.space.parse(cells_by_column["reduced genome"])
        assert cells_by_column["own"] == pytest.approx(
            reference_problem.evaluate(result.X[cells_by_column["row"] - 1])[0, 0]
        )
        assert cells_by_column["reduced own"] == pytest.approx(reference_problem.evaluate(reduced_genome)[0, 0])
    if not problem.coevolving:
        study_tables = get_tables(build_study_parts(problem, {"a": [result]}))
        (champion_table,) = [table for table in study_tables if table.name == "champions"]
        assert list(champion_table.header[1:-3]) == options["objectives"]


@pytest.mark.slow
def test_report_names_the_analyses_that_exceed_their_limits():
    problem = IPD(opponents=sample_table_texts(1500), rounds=3000)
    result = gameopt.optimize(problem, "random", budget=10, seed=0)
    text_by_section = {section.key: join_paragraphs(section.parts) for section in build_sections(problem, result)}
    assert "The bound is not computed" in text_by_section["front"]
    assert "the limit is 10 s" in text_by_section["tournament"]
    assert "left out" in text_by_section["ecology"]
    assert "the first 1,000 of the 1,500" in text_by_section["best"]
    study_items = build_study_parts(problem, {"random": [result]})
    assert "The tournament is not computed" in join_paragraphs(study_items)
    assert "champions" not in [table.name for table in get_tables(study_items)]


@pytest.mark.axelrod
def test_simulated_players_are_excluded_with_a_note(axl):
    class StochasticPlayer(axl.Player):
        name = "stochastic"
        classifier = axl.Random.classifier

        @override
        def strategy(self, opponent):
            return self._random.random_choice(self._random.random())

    problem = create_small_problem("fsm", opponents=["pavlov", StochasticPlayer(), {"name": "random", "weight": 3}])
    exact_problem = create_small_problem("fsm", opponents=["pavlov", {"name": "random", "weight": 3}])
    result = gameopt.optimize(exact_problem, "random", budget=5, seed=0)
    genome = result.X[0]
    summary = explain_strategy(ExactField(problem), genome)[0]
    assert f"It scores {exact_problem.evaluate(genome)[0, 0]:.2f} against the exactly scored part" in summary
    for section in build_sections(problem, result):
        assert "the 2 of the 3 opponents" in join_text(section.parts)
    assert "the 2 of the 3 opponents" in join_text(build_study_parts(problem, {"a": [result]}))
    fallback_opponents = ExactField(create_small_problem("fsm", opponents=[StochasticPlayer()]))
    assert "against classic16 instead" in explain_strategy(fallback_opponents, genome)[0]
