"""After any sequence of run, kill, resume and extend, a store holds an uninterrupted run's result, or is unchanged."""

import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

import gameopt
from gameopt.api.runs import execute_stored_run
from gameopt.parallel.batch_evaluation import use_workers
from gameopt.report.run.tables import build_genome_tables
from gameopt.run.optimize import create_run
from gameopt.run.resumption.inputs import InputTracker
from gameopt.run.resumption.specification import create_spec_from_run
from gameopt.run.resumption.stored_run import StoredRun
from gameopt.run.stopping import StoppingCriteria
from gameopt.run.warm_start import load_warm_start
from gameopt.storage.store import create_store
from tests.support.result_snapshots import flatten_record, read_store_files

GAMES = """
import os
import gameopt

def get_scale():
    return float(os.environ["SCALE"])  # Data that no hash covers.

class Exact(gameopt.Problem):
    space = gameopt.Reals(2)
    objectives = [gameopt.maximize("sum"), gameopt.minimize("first")]
    default_pop_size = 10

    def score(self, X):
        return get_scale() * X @ [[1, 1], [1, 0]]

class Constrained(Exact):
    def constraints(self, X):
        return X.sum(axis=1) - 1.2

class Noisy(Constrained):
    noisy = True

    def score(self, X):
        return super().score(X) + self.rng.normal(0, 0.1, (len(X), 2))

class Expensive(Exact):
    default_pop_size = 100

    def stand_in(self, X, real):
        return Exact()

class NoisyExpensive(Noisy):
    default_pop_size = 100

    def stand_in(self, X, real):
        return Exact()

class Hall(gameopt.MatchProblem):
    space = gameopt.Probabilities(1, 3)
    default_pop_size = 10
    default_hall_of_fame = 3
    matches_each = 2

    def match_batch(self, A, B):
        margin = get_scale() * ((A > B).sum(axis=1) - 1.5)
        return margin, -margin

class Roles(gameopt.MatchProblem):
    roles = {"options": gameopt.Reals(1), "inputs": gameopt.Reals(2)}
    default_pop_size = 4

    def match_batch(self, A, B):
        return get_scale() * A[:, 0] * (1 - B.sum(axis=1)), B[:, 0] * A[:, 0] - B[:, 1]
"""
# The class, its options, the optimizer, the initial genomes, and the unit of the budget.
CASES = {
    "exact": ("Exact", {}, "nsga2", None, 17),
    "constraints and initial": ("Constrained", {}, "nsga2", [[0.5, 0.5], [0.1, 0.9]], 17),
    "noisy": ("Noisy", {}, "nsga2", [[0.5, 0.5]], 47),
    "surrogate": ("Expensive", {}, "random", None, 700),
    "noisy surrogate": ("NoisyExpensive", {}, "random", [[0.5, 0.5]], 700),
    "hall of fame": ("Hall", {"hall_of_fame": 3}, "ga", None, 31),
    "roles": ("Roles", {"hall_of_fame": 2}, "ga", {"options": [[0.5]], "inputs": [[0.1, 0.2]]}, 23),
}
VOLATILE_FIELDS = ("seconds", "run_key", "verification_sample")


class SimulatedKill(BaseException):
    """Bypasses every handler that saves work, as SIGKILL does."""


def flatten_result(result):
    return {path: value for path, value in flatten_record(result).items() if not any(map(path.count, VOLATILE_FIELDS))}


def create_progress_callback(failure, evaluation_count):
    def check_progress(current_count):
        if failure and current_count >= evaluation_count:
            raise failure

    return check_progress


FAILURES = st.sampled_from([None, SimulatedKill, KeyboardInterrupt, RuntimeError])
FRACTIONS = st.floats(0, 1)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_store_holds_the_uninterrupted_result_or_is_unchanged(case, monkeypatch):
    class_name, options, optimizer, initial, budget_unit = CASES[case]
    source = f"games.py:{class_name}"
    Path("games.py").write_text(GAMES)
    monkeypatch.setenv("SCALE", "1")
    monkeypatch.setattr("gameopt.run.resumption.stored_run.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    problem = gameopt.get_problem(source, **options)

    @cache
    def compute_result(budget):
        return gameopt.optimize(problem, optimizer, budget=budget, seed=1, initial=initial)

    @cache
    def get_expected_snapshot(budget):
        return flatten_result(gameopt.load_result(gameopt.save(compute_result(budget), report=False)))

    class StoreMachine(RuleBasedStateMachine):
        @initialize(unit_count=st.integers(1, 3), is_saved=st.booleans(), failure=FAILURES, fraction=FRACTIONS)
        def start_run(self, unit_count, is_saved, failure, fraction):
            self.directory = Path(tempfile.mkdtemp(dir="."), "run")
            self.budget = unit_count * budget_unit
            self.sources = {"problem": source} if is_saved else {}
            if is_saved:
                gameopt.save(compute_result(self.budget), self.directory, report=False)
                return
            warm_start = load_warm_start(problem, initial)
            run = create_run(problem, gameopt.get_optimizer(optimizer), self.budget, 1, StoppingCriteria(), warm_start)
            spec = create_spec_from_run(run, source, options, optimizer)
            progress = create_progress_callback(failure, fraction * self.budget)
            try:
                with use_workers(), create_store(self.directory, "", "", 1) as store:
                    execute_stored_run(StoredRun(store, run, spec, InputTracker(True)), progress)
            except SimulatedKill, KeyboardInterrupt, RuntimeError:
                assert failure
            else:
                self.assert_uninterrupted()

        def assert_uninterrupted(self):
            result = gameopt.load_result(self.directory)
            assert flatten_result(result) == get_expected_snapshot(self.budget)
            assert {path.stem for path in self.directory.glob("*.csv")} == build_genome_tables(result).keys()

        def get_stored_evaluations(self):
            try:
                return gameopt.load_result(self.directory).evaluations
            except gameopt.GameoptError:
                return 0

        @rule(extension=st.integers(0, 2), failure=FAILURES, fraction=FRACTIONS)
        def resume_run(self, extension, failure, fraction):
            self.budget += extension * budget_unit
            previous_evaluation_count = self.get_stored_evaluations()
            progress = create_progress_callback(failure, fraction * self.budget)
            try:
                gameopt.resume(self.directory, self.budget, report=False, progress=progress, **self.sources)
            except SimulatedKill, KeyboardInterrupt, RuntimeError:
                assert failure and self.get_stored_evaluations() >= previous_evaluation_count
            else:
                self.assert_uninterrupted()

        @rule()
        def resume_with_time_limit(self):
            previous_evaluation_count = self.get_stored_evaluations()
            result = gameopt.resume(self.directory, self.budget, time_limit=1e-9, report=False, **self.sources)
            assert result.evaluations >= previous_evaluation_count

        @precondition(lambda self: self.get_stored_evaluations())
        @rule(extension=st.integers(0, 1))
        def resume_with_changed_data(self, extension):
            original_files = read_store_files(self.directory)
            with monkeypatch.context() as patch, pytest.raises(gameopt.GameoptError, match="changed"):
                patch.setenv("SCALE", "1.01")
                gameopt.resume(self.directory, self.budget + extension * budget_unit, report=False, **self.sources)
            assert read_store_files(self.directory) == original_files

        @rule(name=st.sampled_from(["result.npz", "result.journal"]), fraction=FRACTIONS)
        def truncate_file(self, name, fraction):
            if (path := self.directory / "runs" / name).exists():
                os.truncate(path, int(fraction * (path.stat().st_size - 1)) if path.stat().st_size else 0)

        @rule()
        def move_directory(self):
            self.directory = Path(shutil.move(self.directory, tempfile.mkdtemp(dir=".")))

        def teardown(self):
            if hasattr(self, "directory"):
                self.resume_run(0, None, 0)

    example_count = int(os.environ.get("GAMEOPT_STORE_EXAMPLES", 8))
    run_state_machine_as_test(
        StoreMachine,
        settings=settings(max_examples=example_count, stateful_step_count=6, suppress_health_check=list(HealthCheck)),
    )
