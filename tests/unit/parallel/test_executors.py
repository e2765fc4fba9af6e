"""Every executor gives the same results, isolates concurrent calls, and has the same crash policy."""

import os
import random
import time
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt.parallel.executors import Call, DaskExecutor, ProcessExecutor, SerialExecutor, WorkerCrash

STATEFUL_GAME = """
import time
import gameopt
import executor_rules

class Episode(gameopt.Problem):
    space = gameopt.Reals(3)
    objectives = [gameopt.maximize("gain")]

    def score_one(self, x):
        self.total = 0
        for gene in x:
            time.sleep(0.0005)  # Releases the GIL.
            self.total += gene
        with open("offset.txt") as file:
            return executor_rules.SCALE * self.total + float(file.read())
"""


@pytest.fixture(scope="module")
def scheduler():
    """Yield the address of a cluster with one daemonic worker of three threads."""
    distributed = pytest.importorskip("distributed")
    loopback_options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker_specs = {0: {"cls": distributed.Nanny, "options": loopback_options | {"nthreads": 3}}}
    with distributed.SpecCluster(
        worker_specs, {"cls": distributed.Scheduler, "options": loopback_options | {"port": 0}}
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["processes", pytest.param("dask", marks=pytest.mark.cluster)])
def executor(request):
    is_local = request.param == "processes"
    with ProcessExecutor(3) if is_local else DaskExecutor(request.getfixturevalue("scheduler")) as executor:
        yield executor


def test_concurrent_calls_share_no_global_state(executor, tmp_path):
    def use_global_state(index):
        (tmp_path / str(index)).mkdir()
        os.chdir(tmp_path / str(index))
        random.seed(index)
        deadline = time.monotonic() + 60
        while len(os.listdir(tmp_path)) < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        return len(os.listdir(tmp_path)), Path.cwd().name, random.random()

    results = executor.execute_all(Call(use_global_state, (index,)) for index in range(3))
    assert results == [(3, str(index), random.Random(index).random()) for index in range(3)]


def test_crashing_call_is_retried_once_and_isolated(executor):
    def send_and_crash(should_crash, send):
        send(b"started")
        return os._exit(1) if should_crash else "finished"

    messages_by_call = [[], [], []]
    calls = [
        Call(send_and_crash, (True,), messages_by_call[0].append),
        Call(send_and_crash, (True,), messages_by_call[1].append, get_retry_arguments=lambda: (False,)),
        Call(send_and_crash, (False,), messages_by_call[2].append),
    ]
    crash_result, *successful_results = executor.execute_all(calls)
    assert isinstance(crash_result, WorkerCrash)
    assert successful_results == ["finished"] * 2
    assert messages_by_call == [[b"started"] * 2, [b"started"] * 2, [b"started"]]


def test_exception_propagates(executor):
    with pytest.raises(ZeroDivisionError):
        executor.execute_all([Call(divmod, (1, 0))])


def test_serial_executor_passes_messages():
    messages = []
    assert SerialExecutor().execute_all([Call(lambda send: send(b"frame") or 7, (), messages.append)]) == [7]
    assert messages == [b"frame"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_close_terminates_the_worker_processes(executor):
    (process_id,) = executor.execute_all([Call(os.getpid, ())])
    executor.close()
    with pytest.raises(ProcessLookupError):
        os.kill(process_id, 0)


def write_stateful_game(directory, scale):
    Path(directory).mkdir()
    Path(directory, "game.py").write_text(STATEFUL_GAME)
    Path(directory, "executor_rules.py").write_text(f"SCALE = {scale}")
    Path("offset.txt").write_text("0.5")
    return f"{directory}/game.py:Episode"


@pytest.mark.cluster
def test_study_on_a_multithreaded_worker_equals_the_local_study(scheduler):
    problems = [{"name": write_stateful_game(f"scale{scale}", scale), "label": f"scale{scale}"} for scale in (1, 2)]
    study_definition = {"problems": problems, "optimizers": ["ga", "cmaes"], "seeds": 2, "budget": 120}
    local_study = gameopt.run_study(study_definition, "local", workers=1, report=False)
    remote_study = gameopt.run_study(study_definition, "remote", scheduler=scheduler, report=False)
    assert len(local_study.runs) == 8
    assert [row | {"seconds": 0} for row in remote_study.runs] == [row | {"seconds": 0} for row in local_study.runs]


@pytest.mark.cluster
def test_run_on_a_multithreaded_worker_equals_the_local_run(scheduler):
    spec = write_stateful_game("game", 1)
    local_result = gameopt.optimize(spec, "random", budget=200, seed=1)
    remote_result = gameopt.optimize(spec, "random", budget=200, seed=1, scheduler=scheduler)
    assert np.array_equal(remote_result.X, local_result.X)
    assert np.array_equal(remote_result.F, local_result.F)


@pytest.mark.cluster
def test_worker_of_another_version_is_rejected(scheduler, monkeypatch):
    monkeypatch.setattr("gameopt.parallel.executors.version", lambda package: "0.0.1")
    message = "A Dask worker has gameopt .*, but the client has gameopt 0.0.1"
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.optimize(write_stateful_game("game", 1), "random", budget=100, scheduler=scheduler)
    with pytest.raises(gameopt.GameoptError, match=message):
        gameopt.run_study({"problems": "nash", "optimizers": "random", "seeds": 1}, "out", scheduler=scheduler)
