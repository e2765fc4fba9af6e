"""Replays a run's journal, verifies it, and records the batches that follow it.

A run is a function of its seed and its scores. So it resumes by restarting, and by taking its scores from the journal
for as long as its genomes are the recorded ones. Nothing is written until the replayed scores have been verified.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter

import numpy as np

from gameopt.adapters.pymoo.outputs import decode_outputs, encode_outputs
from gameopt.core.evaluation import Evaluation, Extras, concatenate_batches
from gameopt.core.fronts.pareto import front_rows
from gameopt.core.result import Result, VerificationSample
from gameopt.core.typing import Array
from gameopt.run.evaluator import EvaluationRequest, Evaluator, TimedEvaluation
from gameopt.run.verification import compute_tolerance
from gameopt.storage.journal import JournalContents, JournalEntry, encode_frame

from .continuation import ContinuationCheck
from .rescoring import (
    ScoredRows,
    are_values_equal,
    create_score_error,
    join_rows,
    sample_front,
    verify_inputs,
    verify_sample,
)

DETAIL_LIMITS = (2**17, 1e-6), (2**22, 1e-4)
"""(max_count, min_seconds): beyond `max_count` stored values, details under `min_seconds` per value are omitted."""
SAMPLE_STRIDE = 53
"""One evaluation in this many is scored again. It is prime, so that it does not align with a population size."""
MAX_SAMPLED_GENES = 2**20
_HIGH_FIDELITY_MARKER = np.ones(1)
"""Extends the checksum of a true batch, so that a surrogate's scores are never replayed as true scores."""


def _compute_checksum(batches: Sequence[Array]) -> int:
    checksum = 0
    for X in batches:
        checksum = zlib.crc32(np.ascontiguousarray(X).data, checksum)
    return checksum


def _get_compared_values(evaluation: Evaluation) -> list[Array]:
    return [values for values in (evaluation.scores, evaluation.violation) if values is not None]


class _RowSampler:
    """Retains evenly spaced rows of a stream of batches, in bounded memory."""

    def __init__(self) -> None:
        self._stride = SAMPLE_STRIDE
        self._next_row = 0
        self._gene_count = 0
        self._batches: list[ScoredRows] = []

    def add_batch(self, X: Array, evaluation: Evaluation) -> None:
        if self._next_row < len(X):
            indices = np.arange(self._next_row, len(X), self._stride)
            violation = np.zeros(len(indices)) if evaluation.violation is None else evaluation.violation[indices]
            self._batches.append(ScoredRows(X[indices], evaluation.scores[indices], violation))
            self._next_row += len(indices) * self._stride
            self._gene_count += self._batches[-1].X.size
        self._next_row -= len(X)
        if self._gene_count > MAX_SAMPLED_GENES:
            self._batches = [ScoredRows._make(values[::2].copy() for values in join_rows(self._batches))]
            self._gene_count = self._batches[0].X.size
            self._stride *= 2

    def get_rows(self) -> ScoredRows | None:
        return join_rows(self._batches) if self._batches else None


class Journal:
    """Supplies a run's scores from `contents`, and then passes a new frame to `sink` every `interval` seconds.

    Args:
        contents: The recorded work.
        sink: Takes the payload of each new frame.
        interval: The minimum number of seconds between frames.
        get_inputs: Returns the hashes of the files that the game has read so far.
        stored_result: The result that the run must continue, if it will replace one.
        is_front_verified: Whether the caller has verified a sample of the recorded run's result.
    """

    def __init__(
        self,
        contents: JournalContents,
        sink: Callable[[bytes], None],
        interval: float,
        get_inputs: Callable[[], Mapping[str, str]] = dict,
        stored_result: Result | None = None,
        is_front_verified: bool = False,
    ) -> None:
        self._recorded_entries = contents.entries
        self._recorded_inputs = contents.inputs
        self._tolerance = compute_tolerance(contents.entries[0].evaluation.scores) if contents.entries else np.zeros(1)
        self._sink = sink
        self._interval = interval
        self._get_current_inputs = get_inputs
        self._continuation = None if stored_result is None else ContinuationCheck(stored_result)
        self._is_front_verified = is_front_verified
        self._sampler = _RowSampler()
        self._new_entries: list[JournalEntry] = []
        self._first_new_index = 0
        self._batch_index = 0
        self._unverified_row_counts = Counter[bool]()
        self._stored_detail_count = 0
        self._flushed_at = perf_counter()

    @property
    def is_verified(self) -> bool:
        """Whether the replay has ended and passed every check, so that the run's work may be stored."""
        return not self._recorded_entries and (self._continuation is None or self._continuation.is_complete)

    def get_inputs(self) -> dict[str, str]:
        """Return the hashes of the files that the recorded and the new scores depend on."""
        return {**self._recorded_inputs, **self._get_current_inputs()}

    def get_sampled_rows(self) -> ScoredRows | None:
        """Return evenly spaced rows of the entire run, unless it coevolves or searches a surrogate."""
        return self._sampler.get_rows()

    def evaluate_request(self, request: EvaluationRequest, evaluator: Evaluator) -> TimedEvaluation:
        """Return the recorded evaluation of `request`, or else `evaluator.compute_evaluation(request)`."""
        batches = request.batches
        checksum = _compute_checksum([*batches, _HIGH_FIDELITY_MARKER] if request.is_high_fidelity else batches)
        entry = self._recorded_entries[self._batch_index] if self._batch_index < len(self._recorded_entries) else None
        if entry is not None and entry.checksum == checksum:
            evaluation, elapsed_seconds = self._replay_entry(entry, request, evaluator)
        else:
            evaluation, elapsed_seconds = self._record_batch(checksum, entry, request, evaluator)
        self._batch_index += 1
        if evaluator.has_independent_rows:
            self._sampler.add_batch(batches[0], evaluation)
        if self._continuation is not None:
            self._continuation.check_batch(
                evaluation.scores[: len(batches[0])], evaluator.evaluation_count + len(evaluation.scores)
            )
        if perf_counter() - self._flushed_at >= self._interval:
            self.flush_entries()
        return TimedEvaluation(evaluation, elapsed_seconds)

    def finish_verification(self, evaluator: Evaluator) -> None:
        """Complete the verification after the run's last batch."""
        self._finish_replay(evaluator)
        if self._continuation is not None and not self._continuation.is_complete:
            raise self._continuation.create_error()

    def flush_entries(self) -> None:
        """Pass the new entries to the sink, if the run is verified."""
        if frame := self.encode_pending_frame():
            self._sink(frame)
            self._new_entries = []
        self._flushed_at = perf_counter()

    def encode_pending_frame(self) -> bytes:
        """Return the frame that `flush_entries` would write, or `b""` if none is pending."""
        if not (self._new_entries and self.is_verified):
            return b""
        return encode_frame(self._first_new_index, self._new_entries, self.get_inputs())

    def _replay_entry(self, entry: JournalEntry, request: EvaluationRequest, evaluator: Evaluator) -> TimedEvaluation:
        if not self._batch_index:
            verify_inputs(self._recorded_inputs, self._get_current_inputs())
        evaluation = _restore_evaluation(entry)
        evaluator.has_used_rng |= entry.used_rng
        if _is_missing_extras(entry, evaluator):
            rescored_evaluation = self._rescore_batch(evaluation, request, evaluator)
            evaluation = rescored_evaluation._replace(scores=evaluation.scores, violation=evaluation.violation)
        elif not _has_exact_rows(evaluator) and self._select_for_rescoring(
            len(evaluation.scores), request.is_high_fidelity
        ):
            if evaluator.problem.kind == "exact":  # A surrogate run, whose rows do not depend on their batch.
                rows = _select_extreme_rows(evaluation.scores)
                recorded_subset = Evaluation._make(None if values is None else values[rows] for values in evaluation)
                self._rescore_batch(recorded_subset, request._replace(batches=[request.batches[0][rows]]), evaluator)
            else:
                self._rescore_batch(evaluation, request, evaluator)
        evaluator.elapsed_seconds = entry.seconds
        return TimedEvaluation(evaluation, entry.seconds)

    def _select_for_rescoring(self, row_count: int, is_high_fidelity: bool) -> bool:
        """Select one batch in `SAMPLE_STRIDE` by `row_count`, and the first and last unless `is_front_verified`."""
        # A surrogate run's true batches are far more expensive, so they are counted separately.
        self._unverified_row_counts[is_high_fidelity] += row_count
        if self._unverified_row_counts[is_high_fidelity] >= SAMPLE_STRIDE * row_count:
            self._unverified_row_counts[is_high_fidelity] -= SAMPLE_STRIDE * row_count
            return True
        return not self._is_front_verified and self._batch_index in (0, len(self._recorded_entries) - 1)

    def _rescore_batch(
        self, recorded_evaluation: Evaluation, request: EvaluationRequest, evaluator: Evaluator
    ) -> Evaluation:
        """Rescore `request` with its recorded seed, opponents and surrogate, and verify `recorded_evaluation`."""
        rescored_evaluation = evaluator.compute_evaluation(request)[0]
        actual_values = _get_compared_values(rescored_evaluation)
        if are_values_equal(actual_values, _get_compared_values(recorded_evaluation), self._tolerance):
            return rescored_evaluation
        # As in `verify_sample`, noise that ignores the seed is no evidence of a change.
        is_exact = evaluator.problem.kind == "exact"
        if is_exact or are_values_equal(
            _get_compared_values(evaluator.compute_evaluation(request)[0]), actual_values, self._tolerance
        ):
            raise create_score_error(evaluator.problem)
        return rescored_evaluation

    def _finish_replay(self, evaluator: Evaluator, truncated_batch: tuple[Array, Evaluation] | None = None) -> None:
        """Verify the replayed scores, and discard the entries that the run has diverged from."""
        if not self._recorded_entries:
            return
        elapsed_seconds = evaluator.elapsed_seconds
        if _has_exact_rows(evaluator):
            self._verify_exact_rows(evaluator, truncated_batch)
        if self._batch_index or truncated_batch:
            verify_inputs(self._recorded_inputs, self._get_current_inputs())
        else:
            self._recorded_inputs = {}
        self._recorded_entries = ()
        evaluator.elapsed_seconds = elapsed_seconds  # The verification does not count as search time.

    def _verify_exact_rows(self, evaluator: Evaluator, truncated_batch: tuple[Array, Evaluation] | None) -> None:
        sampled_rows = self._sampler.get_rows()
        batches = [] if sampled_rows is None else [sampled_rows]
        if not self._is_front_verified:
            batches.append(sample_front(*evaluator.get_front(), evaluator.evaluation_count))
            if truncated_batch is not None:
                batches.append(_sample_batch_front(*truncated_batch, evaluator))
        if not any(len(batch.X) for batch in batches):
            return
        rows = join_rows(batches)
        verify_sample(evaluator.problem, VerificationSample((rows.X,), (rows.F, rows.violation)), self._tolerance)

    def _record_batch(
        self, checksum: int, entry: JournalEntry | None, request: EvaluationRequest, evaluator: Evaluator
    ) -> TimedEvaluation:
        """Score a new batch. If `entry` records its first rows, as after a smaller budget, score only the remainder."""
        X = request.batches[0]
        if entry is not None and _is_truncated_entry(entry, X, evaluator):
            recorded_count = len(entry.evaluation.scores)
            self._finish_replay(evaluator, (X[:recorded_count], entry.evaluation))
            start_time = perf_counter()
            remaining_evaluation, elapsed_seconds = evaluator.compute_evaluation(
                request._replace(batches=[X[recorded_count:]])
            )
            evaluation = concatenate_batches([_restore_evaluation(entry), remaining_evaluation])
        else:
            self._finish_replay(evaluator)
            start_time = perf_counter()
            evaluation, elapsed_seconds = evaluator.compute_evaluation(request)
        omits_details = self._should_omit_details(evaluation, perf_counter() - start_time)
        stored_evaluation = Evaluation(evaluation.scores, evaluation.violation) if omits_details else evaluation
        outputs = b"" if evaluation.outputs is None else encode_outputs(evaluation.outputs) or b""
        if not self._new_entries:
            self._first_new_index = self._batch_index
        self._new_entries.append(
            JournalEntry(checksum, stored_evaluation, elapsed_seconds, omits_details, evaluator.has_used_rng, outputs)
        )
        return TimedEvaluation(evaluation, elapsed_seconds)

    def _should_omit_details(self, evaluation: Evaluation, scoring_seconds: float) -> bool:
        if evaluation.gene_usage is None:
            return False
        value_count = evaluation.gene_usage.size
        value_count += 0 if evaluation.opponent_scores is None else evaluation.opponent_scores.size
        self._stored_detail_count += value_count
        return any(
            self._stored_detail_count > max_count and scoring_seconds < min_seconds * value_count
            for max_count, min_seconds in DETAIL_LIMITS
        )


def _has_exact_rows(evaluator: Evaluator) -> bool:
    """Return whether any row of the run can be rescored independently of its batch and its seed."""
    return evaluator.has_independent_rows and not evaluator.problem.noisy


def _select_extreme_rows(scores: Array) -> Array:
    return np.union1d(scores.argmin(axis=0), scores.argmax(axis=0))


def _restore_evaluation(entry: JournalEntry) -> Evaluation:
    return entry.evaluation._replace(outputs=decode_outputs(entry.encoded_outputs) if entry.encoded_outputs else None)


def _is_missing_extras(entry: JournalEntry, evaluator: Evaluator) -> bool:
    """Return whether the optimizer reads a field that `entry` does not store."""
    has_outputs = evaluator.has_independent_rows and evaluator.problem._score_with_outputs is not None
    return entry.omits_details or (Extras.OUTPUTS in evaluator.extras and has_outputs and not entry.encoded_outputs)


def _is_truncated_entry(entry: JournalEntry, X: Array, evaluator: Evaluator) -> bool:
    if _is_missing_extras(entry, evaluator) or not _has_exact_rows(evaluator):
        return False
    recorded_count = len(entry.evaluation.scores)
    return recorded_count < len(X) and _compute_checksum([X[:recorded_count]]) == entry.checksum


def _sample_batch_front(X: Array, evaluation: Evaluation, evaluator: Evaluator) -> ScoredRows:
    feasible_rows = np.arange(len(X)) if evaluation.violation is None else np.flatnonzero(evaluation.violation == 0)
    rows = feasible_rows[front_rows(evaluation.scores[feasible_rows], evaluator.problem.objectives)]
    return sample_front(X[rows], evaluation.scores[rows], len(X))
