"""Finds the recorded work that a study can reuse. Workers verify it, because the game's data may exist only on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import batched, groupby

from gameopt.core.errors import GameoptError
from gameopt.run.resumption.rescoring import RecordedScores, get_recorded_scores, has_same_options
from gameopt.storage.journal import read_journal, read_start_index, split_frames
from gameopt.storage.result_codec import CorruptFileError, read_embedded_journal
from gameopt.storage.store import Store

from .jobs import JobContext, JobFailure, JobRunner, VerificationJob
from .plan import PlannedProblem

RUNS_PER_JOB = 25


def _rename_invalid_run(store: Store, key: str) -> None:
    """Rename a corrupt or stale result file, so that it is neither read nor overwritten."""
    store.get_run_path(key).replace(store.get_run_path(key, "replaced"))


def _read_recorded_scores(store: Store, key: str, planned_problem: PlannedProblem) -> RecordedScores | None:
    """Return the verification data of the run `key`, or None if it is missing, corrupt or of another problem."""
    if not store.get_run_path(key).exists():
        return None
    try:
        result = store.read_run(key)
    except CorruptFileError:
        _rename_invalid_run(store, key)
        return None
    # A run without a sample may have been found by its labels, which do not imply its options.
    is_same_problem = result.verification_sample is not None or has_same_options(result, planned_problem.problem)
    if not is_same_problem or result.problem.version != planned_problem.problem.version:
        return None
    return get_recorded_scores(result, planned_problem.problem)


def find_valid_runs(
    store: Store,
    problems_by_run_key: Mapping[str, PlannedProblem],
    create_context: Callable[[PlannedProblem], JobContext],
    run_jobs: JobRunner,
) -> set[str]:
    """Verify the stored runs in `problems_by_run_key`, rename the stale files, and return the valid keys.

    A run without a verification sample is not returned, so that it is verified by a replay of its journal.
    """
    run_keys_by_job: dict[str, tuple[str, ...]] = {}

    def create_jobs() -> Iterator[VerificationJob]:
        for _, keys in groupby(problems_by_run_key, lambda key: problems_by_run_key[key].key):
            for chunk in batched(keys, RUNS_PER_JOB, strict=False):
                planned_problem = problems_by_run_key[chunk[0]]
                records = {key: _read_recorded_scores(store, key, planned_problem) for key in chunk}
                verifiable_records = {key: record for key, record in records.items() if record and record.sample}
                if verifiable_records:
                    run_keys_by_job[job_key := f"verify-{chunk[0]}"] = tuple(verifiable_records)
                    yield VerificationJob(job_key, create_context(planned_problem), tuple(verifiable_records.values()))

    valid_keys = set()
    for job_key, output in run_jobs(create_jobs()):
        keys = run_keys_by_job[job_key]
        if isinstance(output, JobFailure):
            label = problems_by_run_key[keys[0]].label
            raise GameoptError(f"The stored runs on {label} are unchanged, but cannot be verified: {output.summary}")
        for key, is_valid in zip(keys, output, strict=True):
            if is_valid:
                valid_keys.add(key)
            else:
                _rename_invalid_run(store, key)
    return valid_keys


def find_recorded_work(
    store: Store, key: str, related_keys: Sequence[str], planned_problem: PlannedProblem
) -> tuple[tuple[bytes, ...], RecordedScores | None]:
    """Return the `frames` and `recorded_scores` for the job of the run `key`.

    `related_keys` are those of the same run under other budgets or in an older format, in order of preference. The
    journal of the first stored one precedes the run's own journal, unless that starts at the first batch.
    """
    run_frames = read_journal(store.get_run_path(key, "journal"))
    if any(read_start_index(frame) == 0 for frame in run_frames):
        return run_frames, None
    for related_key in related_keys:
        recorded_scores = _read_recorded_scores(store, related_key, planned_problem)
        if recorded_scores and (frames := split_frames(read_embedded_journal(store.get_run_path(related_key)))):
            return (*frames, *run_frames), recorded_scores
    for related_key in related_keys:
        if related_key != key and (frames := list(read_journal(store.get_run_path(related_key, "journal")))):
            return (*frames, *run_frames), None
    return (), None
