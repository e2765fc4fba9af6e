"""A single run that is journaled in a results directory, whether it is new or resumed."""

from collections.abc import Mapping
from dataclasses import replace

from gameopt.core.errors import GameoptError, whole_number
from gameopt.core.result import BUDGET_EXHAUSTED, Result
from gameopt.run.driver import Run
from gameopt.run.evaluator import ProgressCallback
from gameopt.run.optimize import MAX_BUDGET
from gameopt.run.stopping import LAST_COMPLETE_GENERATION, SEARCH_EXHAUSTED, RecordedWork, StoppingCriteria
from gameopt.storage.journal import append_frame, decode_journal, read_journal, split_frames
from gameopt.storage.result_codec import CorruptFileError
from gameopt.storage.run_spec import RunSpec
from gameopt.storage.store import SINGLE_RUN_KEY, Store

from .inputs import InputTracker
from .replay import Journal
from .rescoring import StaleRecordError, get_recorded_scores, verify_inputs, verify_sample
from .specification import create_run_from_spec, create_spec_from_result, is_built_in

CHECKPOINT_SECONDS = 1
_FINAL_STOP_REASONS = (BUDGET_EXHAUSTED, LAST_COMPLETE_GENERATION, SEARCH_EXHAUSTED)


class StoredRun:
    """A run in a locked `store`. Creating it verifies `previous_result`, which it continues, if any."""

    def __init__(
        self, store: Store, run: Run, spec: RunSpec, tracker: InputTracker, previous_result: Result | None = None
    ) -> None:
        self.store = store
        self.run = run
        self.spec = spec
        self._tracker = tracker
        self._previous_result = previous_result
        self._is_spec_written = False
        self._journal_path = store.get_run_path(SINGLE_RUN_KEY, "journal")
        is_front_verified = self._verify_previous_result()
        frames = split_frames(self._journal_path.read_bytes()) if self._journal_path.exists() else []
        journal_contents = decode_journal(frames, run.problem.n_var)
        self.journal = Journal(
            journal_contents,
            self._append_frame,
            CHECKPOINT_SECONDS,
            self._get_inputs,
            previous_result,
            is_front_verified,
        )
        evaluation_count = sum(len(entry.evaluation.scores) for entry in journal_contents.entries)
        elapsed_seconds = journal_contents.entries[-1].seconds if journal_contents.entries else 0
        if previous_result is not None:
            evaluation_count = max(evaluation_count, previous_result.evaluations)
            elapsed_seconds = max(elapsed_seconds, previous_result.seconds)
        self._recorded_work = RecordedWork(evaluation_count, elapsed_seconds)

    def _get_inputs(self) -> dict[str, str]:
        # The source hashes cover the code, and ignore its comments.
        return self._tracker.get_inputs({path for path in self._tracker.hashes if path.endswith(".py")})

    def _verify_previous_result(self) -> bool:
        """Raise `StaleRecordError` if the game has changed. Return whether any genome was rescored."""
        if self._previous_result is None:
            return False
        with self._tracker.track_inputs():
            recorded_scores = get_recorded_scores(self._previous_result, self.run.problem)
            if recorded_scores.sample is not None:
                verify_sample(self.run.problem, recorded_scores.sample, recorded_scores.tolerance)
        verify_inputs(recorded_scores.inputs, self._get_inputs())
        return recorded_scores.sample is not None

    def _append_frame(self, frame: bytes) -> None:
        if not self._is_spec_written:
            self.store.write_spec(self.spec)
            read_journal(self._journal_path)  # Truncates an incomplete last frame, now that the run is verified.
            self._is_spec_written = True
        append_frame(self._journal_path, frame)

    def get_finished_result(self) -> Result | None:
        """Return the stored result if it is complete and has the requested budget, or else None."""
        previous_result = self._previous_result
        if previous_result is None or previous_result.verification_sample is None:
            return None
        is_finished = previous_result.stop_reason in _FINAL_STOP_REASONS and previous_result.budget == self.spec.budget
        return replace(previous_result, source=self.run.problem) if is_finished else None

    def execute(self, progress: ProgressCallback | None) -> Result:
        """Execute the run from the end of its journal, and record all verified work in the journal."""
        try:
            with self._tracker.track_inputs():
                result = self.run.execute(progress, self.journal, self._recorded_work)
        except BaseException as error:
            if getattr(error, "result", None):
                self.journal.flush_entries()
            raise
        self.journal.flush_entries()
        self.spec = replace(self.spec, inputs=self.journal.get_inputs())
        return replace(result, inputs=self.spec.inputs)

    def can_commit_partial_result(self, result: Result) -> bool:
        """Return whether the result of an interrupted execution is a verified continuation of the stored one."""
        return self.journal.is_verified and (
            self._previous_result is None or result.evaluations > self._previous_result.evaluations
        )


def _read_previous_result(store: Store, spec: RunSpec | None) -> Result | None:
    """Return the stored result, or None if it is missing, or is corrupt and `spec` allows it to be rebuilt."""
    if spec is not None and not store.get_run_path(SINGLE_RUN_KEY).exists():
        return None
    try:
        return store.read_run(SINGLE_RUN_KEY)
    except CorruptFileError:
        if spec is None:
            raise GameoptError(f"The result and the index in {store.directory} are both damaged.") from None
        return None


def restore_run(
    store: Store,
    budget: int | None,
    criteria: StoppingCriteria,
    problem: object,
    optimizer: object,
    options: Mapping[str, object] | None,
) -> StoredRun:
    """Rebuild the run in a locked `store`, with the arguments of `resume`. The result and the index are not written."""
    stored_spec = store.read_spec()
    previous_result = _read_previous_result(store, stored_spec)
    if stored_spec is None:
        assert previous_result is not None
        stored_spec = create_spec_from_result(previous_result)
    budget = stored_spec.budget if budget is None else whole_number(budget, "budget", 1, MAX_BUDGET)
    if budget < stored_spec.budget:
        raise GameoptError(f"budget must be at least the stored run's {stored_spec.budget:,}, got {budget:,}.")
    tracker = InputTracker(not is_built_in("problem", stored_spec.problem if problem is None else problem))
    with tracker.track_inputs():
        spec = replace(stored_spec, budget=budget)
        run, spec = create_run_from_spec(spec, store.absolute_directory, criteria, problem, optimizer, options)
    verify_inputs(spec.inputs, tracker.get_inputs())
    # Without a surrogate, the stored history verifies that a new optimizer version reproduces the run.
    has_generations = previous_result is not None and not previous_result.uses_surrogate
    if not has_generations and stored_spec.optimizer_version not in (None, spec.optimizer_version):
        raise StaleRecordError(
            f"{run.optimizer.name} has changed from version {stored_spec.optimizer_version} to {run.optimizer.version}."
        )
    return StoredRun(store, run, spec, tracker, previous_result)
