"""`resume` continues only the same run, finds its game safely, and never loses recorded work."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.storage.store import Store
from tests.support.result_snapshots import read_store_files
from tests.support.run_problems import COUNTING_GAME_SOURCE, pop_score_count

GAME = """
import os
import numpy as np
import gameopt

class SimulatedKill(BaseException):
    pass

def kill_run(generation):
    if generation.evaluations >= int(os.environ["KILL_AT"]):
        raise SimulatedKill("killed")

class Game(gameopt.Problem):
    offset: float = 0
    space = gameopt.Reals(2)
    objectives = [gameopt.maximize("value")]
    default_pop_size = 10

    def score(self, X):
        with open("count", "a") as file:
            file.write("." * len(X))
        # The environment simulates a file that native code reads, which no hash covers.
        return X @ [1, float(os.environ.get("PRICE", 1))] + self.offset

class Noisy(Game):
    noisy = True

    def score(self, X):
        return super().score(X) + self.rng.normal(0, 0.1, len(X))

class Unseeded(Game):
    noisy = True

    def score(self, X):
        return super().score(X) + np.random.default_rng().normal(0, 0.1, len(X))

class Expensive(Game):
    default_pop_size = 100

    def stand_in(self, X, real):
        return gameopt.as_problem(self.space, self.objectives, batch=True)(lambda X: X.sum(axis=1))

class Coevolving(gameopt.MatchProblem):
    space = gameopt.Reals(1)
    default_pop_size = 6

    def match_batch(self, A, B):
        margin = float(os.environ.get("PRICE", 1)) * (A[:, 0] - B[:, 0])
        return margin, -margin

class Loaded(Game):
    def setup(self):
        self.prices = np.loadtxt("prices.txt")
"""


@pytest.fixture(autouse=True)
def game_file(monkeypatch):
    Path("game.py").write_text(GAME)
    monkeypatch.setattr("gameopt.run.resumption.stored_run.CHECKPOINT_SECONDS", 0)


@pytest.fixture
def start_run(cli, monkeypatch):
    def start_run(name="Game", budget=100, *arguments, kill_at_evaluation=None):
        command = ["run", f"game.py:{name}", "-oga", f"--budget={budget}", "--seed=1", "--out=run", "--no-report"]
        if kill_at_evaluation is None:
            assert cli(*command, *arguments).status == 0
            return
        monkeypatch.setenv("KILL_AT", str(kill_at_evaluation))
        with pytest.raises(BaseException, match="killed"):
            cli(*command, *arguments, "--callback=game.py:kill_run")

    return start_run


def resume_run(*arguments, **options):
    return gameopt.resume("run", *arguments, report=False, **options)


@pytest.mark.parametrize("kill_at_evaluation", [None, 60])
@pytest.mark.parametrize(("name", "budget"), [("Game", 100), ("Noisy", 100), ("Expensive", 1500), ("Coevolving", 100)])
def test_changed_data_is_detected_by_rescoring(start_run, monkeypatch, name, budget, kill_at_evaluation):
    start_run(name, budget, kill_at_evaluation=kill_at_evaluation)
    original_files = read_store_files("run")
    monkeypatch.setenv("PRICE", "1.001")
    with pytest.raises(gameopt.GameoptError, match="does not reproduce the recorded scores"):
        resume_run(2 * budget)
    assert read_store_files("run") == original_files
    monkeypatch.delenv("PRICE")
    assert np.array_equal(
        resume_run(2 * budget).F, gameopt.optimize(f"game.py:{name}", "ga", budget=2 * budget, seed=1).F
    )


@pytest.mark.parametrize("name", ["Game", "Noisy"])
@pytest.mark.slow
def test_verification_costs_a_few_percent(start_run, name):
    start_run(name, 10_000, kill_at_evaluation=5000)
    pop_score_count()
    reused_counts = []
    resume_run(progress=lambda evaluations: reused_counts.append(evaluations - Path("count").stat().st_size))
    assert 0.96 * 5000 < reused_counts[-1] < 0.99 * 5000


def test_noise_that_ignores_the_seed_still_resumes(start_run):
    start_run("Unseeded", 1000)
    previous_means = gameopt.load_result("run").history.mean
    assert np.array_equal(resume_run(2000).history.mean[:50], previous_means[:50])


@pytest.mark.parametrize("kill_at_evaluation", [None, 60])
def test_changed_file_is_detected_even_if_no_sampled_score_changes(start_run, kill_at_evaluation):
    Path("prices.txt").write_text("1 2")
    start_run("Loaded", kill_at_evaluation=kill_at_evaluation)
    Path("prices.txt").write_text("1 30")
    with pytest.raises(gameopt.GameoptError, match=r"prices\.txt, which the game reads, has changed"):
        resume_run(200)


def test_changed_source_is_rejected_before_it_is_executed(start_run):
    start_run()
    Path("game.py").write_text(f"open('executed', 'w').close()\n{GAME}")
    with pytest.raises(gameopt.GameoptError, match=r"source code of game\.py:Game has changed"):
        resume_run(200)
    assert not Path("executed").exists()
    Path("game.py").write_text(f"# A comment.\n{GAME}")
    assert resume_run(200).evaluations == 200


@pytest.mark.parametrize(
    "changes",
    [
        {"problem": "run/extra.py:Game"},
        {"problem": "run.extra:Game"},
        {"optimizer": "run/extra.py:Game"},
        {"optimizer": "pymoo", "optimizer_options": {"algorithm": "run/extra.py:Game"}},
    ],
)
def test_code_inside_the_results_is_never_executed(start_run, monkeypatch, changes):
    start_run()
    monkeypatch.syspath_prepend(Path.cwd())
    Path("run/extra.py").write_text("open('executed', 'w').close()")
    index = json.loads(Path("run/store.json").read_text())
    index["recipe"] |= changes | {"problem_hash": "", "optimizer_hash": ""}
    Path("run/store.json").write_text(json.dumps(index))
    with pytest.raises(gameopt.GameoptError, match="code inside a results directory"):
        resume_run(200)
    assert not Path("executed").exists()


def test_moved_game_is_specified_with_problem_option(start_run, cli):
    start_run("Game", 100, "--set=offset=5")
    Path("moved").mkdir()
    shutil.move("game.py", "moved/other.py")
    assert "--problem file.py:Name" in cli("resume", "run", "--budget=200").err
    assert cli("resume", "run", "--budget=200", "--problem=moved/other.py:Game", "--no-report").status == 0
    problem = gameopt.get_problem("moved/other.py:Game", offset=5)
    assert np.array_equal(resume_run(300).F, gameopt.optimize(problem, "ga", budget=300, seed=1).F)
    with pytest.raises(gameopt.GameoptError, match=r"offset of Game has changed from 5.0 to 6.0"):
        resume_run(400, problem=problem.with_options(offset=6))
    assert resume_run(400, problem=problem).evaluations == 400


def test_saved_game_named_like_installed_game_requires_its_object():
    @gameopt.as_problem(gameopt.Reals(2), [gameopt.maximize("gain")])
    def dollar(x):
        return x.sum()

    gameopt.save(gameopt.optimize(dollar, "ga", budget=150, seed=1, initial=[[1, 1]]), "run", report=False)
    with pytest.raises(gameopt.GameoptError, match="problem= in Python"):
        resume_run(300)
    assert resume_run(300, problem=dollar).F.tolist() == [[2]]


def test_run_that_diverges_from_stored_result_is_rejected():
    gameopt.save(gameopt.optimize("nash", "ga", budget=300, seed=1), "run", report=False)
    original_files = read_store_files("run")
    with pytest.raises(gameopt.GameoptError, match=r"Generation . differs"):
        resume_run(
            600, optimizer=type("Other", (type(gameopt.get_optimizer("ga")),), {"create_search": create_random_search})
        )
    assert read_store_files("run") == original_files


def create_random_search(self, problem, rng, initial_sampler=None):
    return gameopt.get_optimizer("random").with_defaults(problem).create_search(problem, rng, initial_sampler)


@pytest.mark.parametrize(
    ("name", "kill_at_evaluation"), [("Game", 200), ("Noisy", 200), ("Expensive", 1000), ("Coevolving", 200)]
)
def test_time_limit_counts_from_the_end_of_the_journal(start_run, monkeypatch, name, kill_at_evaluation):
    clock_values = iter(range(10**6))
    for module in ("evaluator", "resumption.replay"):
        monkeypatch.setattr(f"gameopt.run.{module}.perf_counter", lambda: next(clock_values))
    start_run(name, 100_000, kill_at_evaluation=kill_at_evaluation)
    journal = Path("run/runs/result.journal").read_bytes()
    result = resume_run(time_limit=40)
    assert result.stop_reason == "time limit reached" and result.evaluations > kill_at_evaluation + 15
    assert Path("run/runs/result.journal").read_bytes().startswith(journal)


def test_resume_is_rejected_while_run_is_in_progress(start_run):
    Path("probe.py").write_text(
        "import gameopt\n"
        "def try_resume(generation):\n"
        "    try:\n"
        "        gameopt.resume('run', 500)\n"
        "    except gameopt.GameoptError as error:\n"
        "        open('error.txt', 'w').write(str(error))\n"
    )
    start_run("Game", 100, "--callback=probe.py:try_resume")
    assert "Another gameopt process" in Path("error.txt").read_text()
    assert gameopt.load_result("run").evaluations == 100


def test_writing_requires_the_lock():
    with pytest.raises(RuntimeError, match=r"requires Store.lock"):
        Store(".").write_index(kind="run")


def test_finished_run_and_its_report_are_unchanged(start_run):
    start_run("Coevolving", 100, "--set=hall_of_fame=3")
    Path("run/report.html").write_text("page")
    original_files = read_store_files("run")
    resume_run()
    assert read_store_files("run") == original_files


def test_extension_removes_the_files_of_the_shorter_run(start_run):
    start_run()
    for name in ("mixture.csv", "report.html", "game-parts.json", "notes.csv"):
        Path("run", name).write_text("stale")
    resume_run(200)
    assert sorted(path.name for path in Path("run").glob("[!.]*")) == ["front.csv", "notes.csv", "runs", "store.json"]


@pytest.mark.parametrize("name", ["runs/result.npz", "store.json"])
def test_corrupt_file_is_rebuilt(cli, name):
    assert cli("run", "nash", "-oga", "--budget=300", "--seed=1", "--out=run", "--no-report").status == 0
    expected_F = gameopt.load_result("run").F
    os.truncate(Path("run", name), 20)
    assert np.array_equal(resume_run().F, expected_F)
    assert np.array_equal(gameopt.load_result("run").F, expected_F)
    assert Store("run").read_spec().seed == 1


def test_results_directory_may_be_on_another_drive(start_run, monkeypatch):
    def raise_cross_drive_error(path, start=None):
        raise ValueError("path is on mount 'C:', start on mount 'D:'")

    Path("study.toml").write_text('seeds = 1\nbudget = 50\nproblems = "nash"\noptimizers = "random"')
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", raise_cross_drive_error)
        start_run()
        result = resume_run(200)
        study = gameopt.run_study("study.toml", "study", workers=1, report=False)
    assert result.evaluations == 200 and len(study.runs) == 1


@pytest.mark.parametrize("optimizer", ["nsga2", "guided", "cmaes"])
def test_extended_run_equals_uninterrupted_run_and_scores_only_new_genomes(cli, optimizer):
    Path("game.py").write_text(COUNTING_GAME_SOURCE)
    output = cli("run", "game.py:Game", "-o", optimizer, "--budget=110", "--seed=1", "--out=out", "--no-report")
    assert output.status == 0
    pop_score_count()
    assert cli("resume", "out", "--budget=235", "--no-report").status == 0
    assert pop_score_count() <= 125 + 31 + 20  # The new genomes, the gene effects and the verification.
    expected_result = gameopt.optimize("game.py:Game", optimizer, budget=235, seed=1)
    assert np.array_equal(gameopt.load_result("out").X, expected_result.X)
    Path("game.py").write_text(COUNTING_GAME_SOURCE.replace("!=", "=="))
    assert "has changed" in cli("resume", "out", "--budget=300").err


def test_run_without_result_file_resumes_from_another_working_directory(cli, monkeypatch):
    cli("run", "ipd", "--budget=6000", "--seed=1", "--target=40000", "--out=out", "--no-report")
    assert gameopt.load_result("out").stop_reason == "target reached"
    Path("out/runs/result.npz").unlink()  # As after SIGKILL.
    monkeypatch.chdir("out")
    assert np.array_equal(gameopt.resume(".", report=False).F, gameopt.optimize("ipd", budget=6000, seed=1).F)
    assert np.array_equal(gameopt.resume(".", 7000, report=False).F, gameopt.optimize("ipd", budget=7000, seed=1).F)
