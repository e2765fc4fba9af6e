"""The state that a worker retains between the jobs of one problem."""

import hashlib
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from gameopt.coevolution.opponents import OpponentPool
from gameopt.coevolution.roles import create_population_views
from gameopt.core.problem import Problem, get_reference_problem
from gameopt.optimizers.base import Feedback, Optimizer
from gameopt.parallel.serialization import SerializedObject
from gameopt.run.resumption.inputs import InputTracker, unload_tracked_modules

PROBE_GENOME_COUNT = 4
PROBE_DIGITS = 9
WARM_UP_GENERATIONS = 2


class MeasurementProblems(NamedTuple):
    """The problems on which a run's front is measured."""

    reference_problem: Problem | None
    held_out_problem: Problem | None


class LoadedProblem:
    """A problem in a worker. It is deserialized on first use, which must be within `tracker.track_inputs`."""

    def __init__(self, serialized_object: SerializedObject) -> None:
        self._serialized_problem = serialized_object
        self.tracker = InputTracker(bool(serialized_object.fingerprint))
        self._optimizers: dict[SerializedObject, Optimizer] = {}

    @cached_property
    def problem(self) -> Problem:
        """The deserialized problem."""
        return self._serialized_problem.deserialize()

    @cached_property
    def probe_hash(self) -> str:
        """A hash of the scores of fixed genomes. It detects changes outside the source, such as a library upgrade."""
        problem = self._serialized_problem.deserialize()  # A copy, because scoring may change a problem's state.
        opponent_pool = OpponentPool(problem)
        row_count = max(PROBE_GENOME_COUNT, problem.min_rows)
        batches = [view.space.initial(row_count, np.random.default_rng(0)) for view in opponent_pool.population_views]
        values, repeated_values = (
            np.hstack([*opponent_pool.score_populations(batches, 0)[0], problem.constraint_values(batches[0])])
            for _ in range(2)
        )
        if not np.array_equal(values, repeated_values):
            return ""  # Unseeded randomness would give every call of the study a new key.
        scale = np.abs(values).max(where=np.isfinite(values), initial=0) or 1
        normalized_values = (values / scale).round(PROBE_DIGITS) + 0  # Adding 0 converts -0 to 0.
        text = " ".join(f"{value:.{PROBE_DIGITS}g}" for value in (scale, *normalized_values.flat))
        return hashlib.sha256(text.encode()).hexdigest()[:20]

    @cached_property
    def measurement_problems(self) -> MeasurementProblems:
        """The reference and held-out problems. Access it before a run, because it calls their `warm_up`."""
        self.problem.warm_up()
        reference_problem = get_reference_problem(self.problem)
        if reference_problem is not None and reference_problem is not self.problem:
            reference_problem.warm_up()
        return MeasurementProblems(reference_problem, reference_problem and reference_problem.held_out())

    def load_optimizer(self, serialized_object: SerializedObject) -> Optimizer:
        """Deserialize an optimizer, and warm it up on random costs so that no run's time includes its compilation."""
        if serialized_object not in self._optimizers:
            optimizer = serialized_object.deserialize()
            if optimizer.compiles:
                rng = np.random.default_rng(0)
                view = create_population_views(self.problem)[0]
                search = optimizer.with_defaults(view).create_search(view, rng)
                for _ in range(WARM_UP_GENERATIONS):
                    search.tell(Feedback(rng.random((len(search.ask()), self.problem.n_obj))))
            self._optimizers[serialized_object] = optimizer
        return self._optimizers[serialized_object]

    def get_inputs(self) -> dict[str, str]:
        """Return the hashes of the files read so far, except the source files that the fingerprint covers."""
        return self.tracker.get_inputs(self._source_paths)

    @cached_property
    def _source_paths(self) -> set[str]:
        return self._serialized_problem.list_source_paths()


@lru_cache(maxsize=1)
def load_problem(serialized_object: SerializedObject, call_id: str) -> LoadedProblem:
    """Return the worker's state for a problem. `call_id` prevents its reuse by another call of `run_study`."""
    unload_tracked_modules()
    return LoadedProblem(serialized_object)
