"""The openspiel problem, checked against OpenSpiel's algorithms, and the recommendation of a blended strategy."""

import sys

import numpy as np
import pytest

import gameopt
from gameopt import GameoptError, Mixture
from gameopt_problems.openspiel import OpenSpiel

GAME_NAMES = [
    "kuhn_poker",
    "leduc_poker",
    "goofspiel(num_cards=3,imp_info=True)",
    "liars_dice(dice_sides=3)",
    "matrix_pd",
    "sheriff(num_rounds=1)",
]


@pytest.fixture
def pyspiel():
    return pytest.importorskip("pyspiel")


def sample_genomes(problem, genome_count):
    return problem.space.sample(genome_count, np.random.default_rng(0))


@pytest.mark.parametrize("game_name", GAME_NAMES)
def test_returns_and_exploitability_match_openspiel(pyspiel, game_name):
    problem = OpenSpiel(game=game_name)
    game = problem.spiel_game()
    X = sample_genomes(problem, 3)
    policies = [problem.policy(x) for x in X]
    expected = [
        [
            pyspiel.expected_returns(game.new_initial_state(), [row_policy, column_policy], -1, True)
            for column_policy in policies
        ]
        for row_policy in policies[:2]
    ]
    assert problem.payoff_table(X[:2], X)[..., 0] == pytest.approx(np.array(expected), abs=1e-12)
    exploitabilities = [pyspiel.nash_conv(game, policy) / 2 for policy in policies]
    assert problem.yardstick().evaluate(X)[:, 0] == pytest.approx(exploitabilities, abs=1e-12)
    assert len(set(problem.gene_labels())) == problem.n_var


@pytest.mark.parametrize(
    ("game_name", "expected_exploitability"), [("kuhn_poker", 11 / 24), ("leduc_poker", 2.373611111111111)]
)
def test_genome_without_positive_weights_is_the_uniform_policy(pyspiel, game_name, expected_exploitability):
    problem = OpenSpiel(game=game_name, opponents="yardstick")
    assert problem.evaluate(np.zeros(problem.n_var)) == pytest.approx(expected_exploitability)


def test_blend_has_the_payoffs_of_its_mixture(pyspiel):
    problem = OpenSpiel(game="leduc_poker")
    X = sample_genomes(problem, 8)
    weights = np.array([0.5, 0.3, 0.2])
    blended_genome = problem.blend(Mixture(X[:3], weights))[None]
    assert problem.against(blended_genome, X)[0, :, 0] == pytest.approx(
        weights @ problem.against(X[:3], X)[..., 0], abs=1e-12
    )


@pytest.mark.slow
def test_default_run_recommends_a_mixture_near_equilibrium(pyspiel):
    problem = OpenSpiel()
    result = gameopt.optimize(problem, seed=1)
    X, F = result.comparable_front()
    assert np.array_equal(X, [problem.blend(result.mixture)])
    assert F[0, 0] == pytest.approx(pyspiel.exploitability(problem.spiel_game(), problem.policy(X[0])), abs=1e-12)
    # Floating-point rounding differs between CPUs and determines which seeds exceed exploitability 0.01.
    other_seed_exploitabilities = [gameopt.optimize(problem, seed=seed).comparable_front()[1][0, 0] for seed in (2, 3)]
    assert np.median([F[0, 0], *other_seed_exploitabilities]) < 0.01 < 0.1 < result.trace.F[0, 0]
    assert problem.payoff_table(X, X)[0, 0, 0, 0] == pytest.approx(-1 / 18, abs=0.01)
    exploitability_by_evaluation_count = dict(zip(result.trace.evaluations.tolist(), result.trace.F[:, 0], strict=True))
    for evaluation_count, (mixture,) in result.profiles().items():
        assert exploitability_by_evaluation_count[evaluation_count] == pytest.approx(
            problem.exploitability(mixture), abs=1e-12
        )


@pytest.mark.parametrize("options", [{}, {"opponents": "population", "hall_of_fame": 0}])
def test_exploitability_affects_neither_the_search_nor_the_recommendation(pyspiel, monkeypatch, options):
    def compute_recommendation():
        return gameopt.optimize(OpenSpiel(**options), budget=600, seed=2).comparable_front()[0]

    expected = compute_recommendation()
    original_score_field = OpenSpiel.score_field
    monkeypatch.setattr(
        "gameopt_problems.openspiel.OpenSpiel.score_field", lambda self, X: -original_score_field(self, X)
    )
    monkeypatch.setattr(OpenSpiel, "exploitability", lambda self, mixture: 0.0)
    assert np.array_equal(compute_recommendation(), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "chess"}, "too large"),
        ({"game": "tic_tac_toe"}, "over 20,000 actions"),
        ({"game": "liars_dice_ir(dice_sides=3)"}, "imperfect recall"),
        ({"game": "kuhn_poker(players=3)"}, "two players"),
        ({"game": "negotiation"}, "samples its chance"),
        ({"game": "pig"}, "information states"),
        ({"game": "kuhn"}, "no game 'kuhn'"),
        ({"game": "kuhn_poker(cards=4)"}, "Unknown parameter"),
        ({"mix": {"field": 1, "hall": 1}}, "is a measure"),
    ],
)
def test_unsupported_options_raise_errors_that_name_the_cause(pyspiel, options, message):
    with pytest.raises(GameoptError, match=message):
        OpenSpiel(**options)


def test_missing_pyspiel_keeps_the_problem_listed_and_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    listing = cli("list").out
    assert "openspiel" in listing and "BROKEN" not in listing
    assert 'pip install ".[openspiel]"' in cli("run", "openspiel").err


@pytest.mark.slow
def test_run_stores_the_recommendation_and_reports_the_policy(pyspiel, cli, tmp_path):
    assert cli("run", "openspiel", "--budget=600", "--seed=1", f"--out={tmp_path / 'out'}").status == 0
    header, _ = (tmp_path / "out" / "yardstick.csv").read_text().splitlines()
    assert "P0 2pb: Bet" in header
    assert "Recommended policy" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("noise", [0, 0.1])
def test_problem_with_a_blend_hook_recommends_its_blended_hall_of_fame(noise):
    class RockPaperScissors(gameopt.MatchProblem):
        space = gameopt.Probabilities(1, 3)
        noisy = bool(noise)

        def match_batch(self, A, B):
            row_strategies = self.space.normalize(A)[:, 0]
            column_strategies = self.space.normalize(B)[:, 0]
            payoffs = (
                row_strategies * (np.roll(column_strategies, 1, axis=1) - np.roll(column_strategies, -1, axis=1))
            ).sum(axis=1)
            if noise:
                payoffs += self.rng.normal(0, noise, len(A))
            return np.column_stack([payoffs, -payoffs])

        def blend(self, mixture):
            return np.minimum(mixture.weights @ self.space.normalize(mixture.X)[:, 0], 1)

    game = RockPaperScissors(hall_of_fame=10)
    result = gameopt.optimize(game, "de", budget=600, seed=1)
    assert np.array_equal(result.comparable_front()[0], [game.blend(result.mixture)])
    assert len(result.trace.F) == len(result.coevolution.snapshot_X)
