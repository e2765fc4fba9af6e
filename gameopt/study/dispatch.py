"""Sends a study's jobs to an executor, and appends the journal frames that they send back."""

from collections.abc import Iterable, Iterator
from functools import partial

from gameopt.parallel.executors import (
    Call,
    DaskExecutor,
    Executor,
    ProcessExecutor,
    SerialExecutor,
    WorkerCrash,
    get_cpu_count,
    validate_worker_count,
)
from gameopt.storage.journal import append_frame, read_journal
from gameopt.storage.store import Store

from .jobs import Job, JobFailure, execute_job
from .plan import Plan

CRASH_MESSAGE = "The worker process died: the run crashed, or ran out of memory."


def create_study_executor(plan: Plan, workers: int | None, scheduler: str | None) -> Executor:
    """Return the executor for `plan`. User code always runs in a child process, which isolates its crashes."""
    worker_count = validate_worker_count(workers, scheduler) or get_cpu_count()
    if scheduler:
        return DaskExecutor(scheduler)
    has_user_code = any(
        experiment.serialized_optimizer.fingerprint or experiment.problem.serialized.fingerprint
        for experiment in plan.experiments
    )
    if worker_count == 1 and not has_user_code:
        return SerialExecutor()
    return ProcessExecutor(min(worker_count, max(2, len(plan.experiments) * len(plan.seeds))))


def execute_jobs[Output](
    executor: Executor, store: Store, jobs: Iterable[Job[Output]]
) -> Iterator[tuple[str, Output | JobFailure]]:
    """Yield the key and the output of each job, in order of completion. After a crash, a run resumes its journal."""
    job_keys_by_call: dict[Call[Output | JobFailure], str] = {}

    def create_call(job: Job[Output]) -> Call[Output | JobFailure]:
        journal_path = store.get_run_path(job.key, "journal").absolute()
        call: Call[Output | JobFailure] = Call(
            execute_job,
            (job,),
            on_message=partial(append_frame, journal_path),
            get_retry_arguments=lambda: (job.prepare_retry(read_journal(journal_path)),),
        )
        job_keys_by_call[call] = job.key
        return call

    for call, output in executor.execute(map(create_call, jobs)):
        yield job_keys_by_call.pop(call), JobFailure(CRASH_MESSAGE) if isinstance(output, WorkerCrash) else output
