"""The jobs of a study. A job contains all its input and returns its output, so workers need no shared file system."""

import os
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self, override

import cloudpickle

from gameopt.coevolution.cross_play import StrategyProfile, compute_cross_play, supports_cross_play
from gameopt.core.errors import GameoptError
from gameopt.core.randomness import SeedStream
from gameopt.core.redaction import redact_text
from gameopt.core.result import Result
from gameopt.core.typing import Array
from gameopt.parallel.batch_evaluation import use_workers
from gameopt.parallel.serialization import SerializedObject
from gameopt.run.optimize import create_run
from gameopt.run.postprocessing import compute_measurements
from gameopt.run.resumption.replay import Journal
from gameopt.run.resumption.rescoring import (
    RecordedScores,
    StaleRecordError,
    create_verification_sample,
    verify_inputs,
    verify_sample,
)
from gameopt.run.verification import ScoreMismatchError
from gameopt.storage.journal import JournalWriteError, decode_journal, join_frames
from gameopt.storage.result_codec import encode_result

from .worker import LoadedProblem, load_problem

MAX_EMBEDDED_JOURNAL_BYTES = 2**28

type FrameSink = Callable[[bytes], None]
"""Sends a journal frame to the study's process."""


class JobContext(NamedTuple):
    """The data with which a worker loads a job's problem."""

    call_id: str
    """Unique to each call of `run_study`, so that a cluster's worker reuses no problem from an earlier call."""
    base_directory: str
    """The directory against which relative paths are resolved."""
    problem: SerializedObject
    probe_hash: str
    """The expected `LoadedProblem.probe_hash`, or an empty string."""


class JobFailure(NamedTuple):
    """The output of a job that raised an exception or crashed its worker."""

    summary: str
    """A one-line error message."""
    traceback: str = ""

    def format_details(self) -> str:
        """Return the contents of the job's error file."""
        return f"{self.summary}\n\n{self.traceback}" if self.traceback else self.summary


@dataclass(frozen=True, eq=False)
class Job[Output](ABC):
    """A unit of work on one problem."""

    key: str
    """Unique among concurrent jobs. For a run, it is the run's key in the store."""
    context: JobContext

    @abstractmethod
    def compute_output(self, loaded_problem: LoadedProblem, sink: FrameSink) -> Output:
        """Compute and return the job's output, in a worker."""

    def prepare_retry(self, new_frames: tuple[bytes, ...]) -> Self:
        """Return the job to execute after a crash, given the `new_frames` in its journal file."""
        return self

    def _check_probe_hash(self, loaded_problem: LoadedProblem) -> None:
        if self.context.probe_hash and loaded_problem.probe_hash != self.context.probe_hash:
            raise GameoptError(
                "The game scores differently in this worker than when the study started: "
                f"probe_hash={loaded_problem.probe_hash!r}, expected {self.context.probe_hash!r}."
            )


class JobRunner(Protocol):
    """Executes jobs, and yields each one's key and output in order of completion."""

    def __call__[Output](self, jobs: Iterable[Job[Output]], /) -> Iterator[tuple[str, Output | JobFailure]]: ...


@dataclass(frozen=True, eq=False)
class ProbeJob(Job[str]):
    """Computes the problem's probe hash."""

    @override
    def compute_output(self, loaded_problem: LoadedProblem, sink: FrameSink) -> str:
        return loaded_problem.probe_hash


def _is_record_valid(loaded_problem: LoadedProblem, recorded_scores: RecordedScores) -> bool:
    try:
        if recorded_scores.sample is not None:
            verify_sample(loaded_problem.problem, recorded_scores.sample, recorded_scores.tolerance)
        verify_inputs(recorded_scores.inputs, loaded_problem.get_inputs())
    except StaleRecordError:
        return False
    return True


@dataclass(frozen=True, eq=False)
class VerificationJob(Job[list[bool]]):
    """Tests whether the problem still reproduces each stored run's `records`."""

    records: tuple[RecordedScores, ...]

    @override
    def compute_output(self, loaded_problem: LoadedProblem, sink: FrameSink) -> list[bool]:
        self._check_probe_hash(loaded_problem)
        return [_is_record_valid(loaded_problem, recorded_scores) for recorded_scores in self.records]


@dataclass(frozen=True, eq=False)
class CrossPlayJob(Job[tuple[Array, int]]):
    """Computes the (players, opponents) payoffs, averaged over the roles, and the number of matches played."""

    players: list[StrategyProfile]
    opponents: list[StrategyProfile]
    seed: int

    @override
    def compute_output(self, loaded_problem: LoadedProblem, sink: FrameSink) -> tuple[Array, int]:
        game = loaded_problem.problem
        assert supports_cross_play(game)
        seed = (self.seed, SeedStream.CROSS_PLAY)
        role_payoffs, match_count = compute_cross_play(game, self.players, self.opponents, seed)
        return role_payoffs.mean(axis=0), int(match_count)


@dataclass(frozen=True, eq=False)
class RunJob(Job[bytes]):
    """Executes one run, and returns the contents of its result file."""

    optimizer: SerializedObject
    pickled_settings: bytes
    """The `StoppingCriteria` and the `WarmStart`. The callback may require the problem's modules to be loaded."""
    budget: int
    seed: int
    checkpoint_seconds: float
    frames: tuple[bytes, ...]
    """The journal to replay."""
    recorded_scores: RecordedScores | None
    """The scores of the stored run whose journal starts `frames`, if there is one."""

    @override
    def prepare_retry(self, new_frames: tuple[bytes, ...]) -> Self:
        return replace(self, frames=self.frames + new_frames)

    @override
    def compute_output(self, loaded_problem: LoadedProblem, sink: FrameSink) -> bytes:
        self._check_probe_hash(loaded_problem)
        if self.frames and (self.recorded_scores is None or _is_record_valid(loaded_problem, self.recorded_scores)):
            with suppress(ScoreMismatchError):  # The journal is stale, so the run restarts.
                return self._execute_run(loaded_problem, sink)
        return replace(self, frames=(), recorded_scores=None)._execute_run(loaded_problem, sink)

    def _execute_run(self, loaded_problem: LoadedProblem, sink: FrameSink) -> bytes:
        _ = loaded_problem.measurement_problems  # Compiles the problem's kernels before the run's clock starts.
        frames = list(self.frames)

        def record_frame(frame: bytes) -> None:
            frames.append(frame)
            sink(frame)

        journal = Journal(
            decode_journal(frames, loaded_problem.problem.n_var),
            record_frame,
            self.checkpoint_seconds,
            loaded_problem.get_inputs,
            is_front_verified=self.recorded_scores is not None and self.recorded_scores.sample is not None,
        )
        criteria, warm_start = cloudpickle.loads(self.pickled_settings)
        optimizer = loaded_problem.load_optimizer(self.optimizer)
        run = create_run(loaded_problem.problem, optimizer, self.budget, self.seed, criteria, warm_start)
        result = run.execute(journal=journal)
        frames += filter(None, [journal.encode_pending_frame()])
        result = _finalize_result(result, loaded_problem, journal)
        journal_data = join_frames(frames)
        return encode_result(result, journal_data if len(journal_data) <= MAX_EMBEDDED_JOURNAL_BYTES else b"")


def _finalize_result(result: Result, loaded_problem: LoadedProblem, journal: Journal) -> Result:
    reference_problem, held_out_problem = loaded_problem.measurement_problems
    if result.source and result.source is not loaded_problem.problem:  # `recheck` corrected the problem.
        reference_problem = result.source
        held_out_problem = result.source.held_out()
    result = replace(
        result,
        notes=tuple(map(redact_text, result.notes)),
        measurements=result.measurements | compute_measurements(result, reference_problem, held_out_problem),
        verification_sample=create_verification_sample(result, loaded_problem.problem, journal.get_sampled_rows()),
    )
    return replace(result, inputs=journal.get_inputs())  # Last, because the steps above may read more files.


def execute_job[Output](job: Job[Output], sink: FrameSink) -> Output | JobFailure:
    """Execute `job` in this process. Return an exception as a `JobFailure`, so that it stops no other job."""
    context = job.context
    try:
        with chdir(context.base_directory) if os.path.isdir(context.base_directory) else nullcontext():
            loaded_problem = load_problem(context.problem, context.call_id)
            with loaded_problem.tracker.track_inputs(), use_workers():
                return job.compute_output(loaded_problem, sink)
    except JournalWriteError:
        raise
    except (Exception, SystemExit) as error:
        message = str(error) if isinstance(error, GameoptError) else f"{type(error).__name__}: {error}"
        return JobFailure(redact_text(" ".join(message.split())), redact_text(traceback.format_exc()))
