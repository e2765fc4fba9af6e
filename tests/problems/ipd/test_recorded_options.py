"""Commands score the files of a run with that run's recorded options."""

import shutil
from dataclasses import replace
from pathlib import Path

import gameopt
from gameopt_problems.ipd import IPD

GAME_SOURCE = """import gameopt
import numpy as np

class Fixed(gameopt.Problem):
    gain: float = 1
    space = gameopt.Reals(1)
    objectives = [gameopt.maximize("f")]
    def score(self, X):
        return self.gain * X

class Duel(Fixed):
    shape: object = np.sqrt
    kind = "relative"
    def score(self, X):
        return self.gain * self.shape(X) - X.mean()
    def yardstick(self):
        return Fixed(gain=10 * self.gain)
"""


def save_run(output_directory, **options):
    result = gameopt.optimize(IPD(memory=1, **options), "nsga2", budget=100, seed=1)
    gameopt.save(result, output_directory, report=False)
    return result


def test_every_file_in_a_run_directory_uses_the_recorded_options(cli):
    result = save_run("run", rounds=20, noise=0.1)
    shutil.copy("run/front.csv", "run/copy.csv")
    for source in ("run", "run/front.csv", "run/copy.csv"):
        cli_result = cli("evaluate", "ipd", source)
        assert cli_result.out == Path("run/front.csv").read_text()
        assert cli_result.err == "Using the options of the run in run.\n"
        assert f"It scores {result.F[0, 0]:.2f}" in cli("ipd", "explain", source).out
        assert "The benchmark, 60," in cli("ipd", "tournament", source).out
    override_result = cli("ipd", "tournament", "run", "--set", "rounds=30")
    assert "but with rounds = 30 (was 20)" in override_result.err
    assert "The benchmark, 90," in override_result.out


def test_file_outside_a_run_directory_uses_the_default_options(cli):
    save_run("run", rounds=20)
    shutil.copy("run/front.csv", "front.csv")
    cli_result = cli("ipd", "tournament", "front.csv", "--set", "memory=1")
    assert (cli_result.err, "The benchmark, 450," in cli_result.out) == ("", True)


def test_reference_front_file_uses_the_reference_problem(cli):
    save_run("run", rounds=20, opponents="population")
    cli_result = cli("evaluate", "ipd", "run/yardstick.csv")
    assert cli_result.out == Path("run/yardstick.csv").read_text()
    assert "the yardstick of the run" in cli_result.err
    assert "against classic16" in cli("ipd", "explain", "run").out


def test_reference_problem_of_another_class_with_a_non_json_default_is_restored(cli):
    Path("game.py").write_text(GAME_SOURCE)
    cli("run", "game.py:Duel", "--set", "gain=2", "--budget", 200, "--seed", 1, "--out", "run", "--no-report")
    assert cli("evaluate", "game.py:Duel", "run/yardstick.csv").out == Path("run/yardstick.csv").read_text()


def test_conflicting_recorded_options_require_an_explicit_setting(cli):
    save_run("short", rounds=20)
    save_run("long", rounds=30)
    rejected_result = cli("ipd", "tournament", "short", "long", "--set", "noise=0.1")
    assert rejected_result.status == 1
    assert "--set rounds=" in rejected_result.err
    accepted_result = cli("ipd", "tournament", "short", "long", "--set", "rounds=40")
    assert (accepted_result.status, "(was 20 or 30)" in accepted_result.err) == (0, True)


def test_run_of_another_problem_requires_an_explicit_setting(cli):
    result = save_run("first")
    gameopt.save(replace(result, problem=replace(result.problem, name="other")), "run", report=False)
    for command in (["evaluate", "ipd"], ["ipd", "explain"], ["ipd", "tournament"]):
        rejected_result = cli(*command, "run/front.csv")
        assert (rejected_result.status, "a run of other, not of ipd" in rejected_result.err) == (1, True)
        accepted_result = cli(*command, "run/front.csv", "--set", "memory=1")
        assert (accepted_result.status, "options are not used" in accepted_result.err) == (0, True)


def test_file_in_a_study_directory_uses_the_recorded_options(cli):
    Path("s.toml").write_text(
        'seeds = 1\nbudget = 100\noptimizers = ["random"]\n[[problems]]\nname = "ipd"\nmemory = 1\nrounds = 20\n'
    )
    assert cli("study", "s.toml", "--out", "study", "--workers", 1, "--no-report").status == 0
    Path("study/genomes.csv").write_text("CCDDCC\n")
    assert "The benchmark, 60," in cli("ipd", "tournament", "study/genomes.csv").out


def test_error_names_a_player_that_was_recorded_as_a_hash(cli):
    result = save_run("first")
    options = result.problem.options | {
        "opponents": [{"name": "Random: 0.3", "player": gameopt.toolkit.fingerprint(0.3)}]
    }
    gameopt.save(replace(result, problem=replace(result.problem, options=options)), "run", report=False)
    assert "'Random: 0.3' was recorded only by a hash" in cli("ipd", "explain", "run").err
    assert cli("ipd", "explain", "run", "--set", "opponents=random").status == 0
