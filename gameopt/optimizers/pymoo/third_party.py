"""Runs a user's pymoo algorithm in pymoo's own loop, while the run scores the genomes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, override

import numpy as np
from pymoo.algorithms.base.genetic import GeneticAlgorithm
from pymoo.algorithms.moo.rvea import RVEA
from pymoo.core.algorithm import Algorithm, LoopwiseAlgorithm
from pymoo.core.callback import Callback
from pymoo.core.individual import Individual
from pymoo.core.initialization import Initialization
from pymoo.core.population import Population
from pymoo.core.problem import Problem as PymooBase
from pymoo.core.sampling import Sampling
from pymoo.core.termination import Termination
from pymoo.util.display.display import Display

from gameopt.adapters.pymoo.export import reset_ideal_point
from gameopt.adapters.pymoo.import_problem import FromPymoo
from gameopt.adapters.pymoo.problem_proxy import ProblemProxy
from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, InitialSampler, Optimizer
from gameopt.optimizers.global_rng import IsolatedRandomState, draw_library_seed
from gameopt.optimizers.single_objective import SingleObjective
from gameopt.plugins.file_loader import format_exception_summary

from .settings import RUN_LENGTH_REQUIRED, UnknownLengthTermination, find_unsupported_setting, get_custom_termination

TRIAL_BATCH_COUNT = 3
MAX_IDLE_STEPS = 100


def _to_population(individuals: Population | Individual | None) -> Population:
    """Convert the result of pymoo's `ask`, which may be a single `Individual` or None, to a `Population`."""
    return individuals if isinstance(individuals, np.ndarray) else Population(individuals)


class _AlgorithmError(GameoptError):
    """An error inside a pymoo algorithm."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


class _InitialGenomeSampling(Sampling):
    """Starts a population with the run's initial genomes, and fills it with the algorithm's own `sampling`."""

    def __init__(
        self, sampling: Sampling | Population | Array | None, initial_sampler: InitialSampler, proxy: ProblemProxy
    ) -> None:
        super().__init__()
        self._sampling = sampling
        self._initial_sampler = initial_sampler
        self._proxy = proxy
        self.is_used = False

    @override
    def do(
        self, problem: PymooBase, n_samples: int, *args: object, random_state: Any = None, **kwargs: object
    ) -> Population:
        sampled_population = Initialization(self._sampling).do(problem, n_samples, random_state=random_state, **kwargs)
        if self.is_used:  # A restart.
            return sampled_population
        self.is_used = True
        pop_size = max(n_samples, len(sampled_population))
        X = self._initial_sampler(pop_size, random_state, lambda n, rng: np.empty((0, problem.n_var)))
        # Duplicate elimination would shrink the population, and C-TAEA never terminates on an undersized population.
        initial_genomes = dict.fromkeys(map(tuple, X.tolist()))
        is_new = [
            tuple(genes) not in initial_genomes for genes in self._proxy.encode_genomes(sampled_population).tolist()
        ]
        initial_population = Population.new(
            X=self._proxy.decode_genomes(np.array(list(initial_genomes)), sampled_population[0].X)
        )
        return Population.merge(initial_population, sampled_population[is_new])[:pop_size]


class ThirdPartyOptimizer(Optimizer):
    """Runs pymoo's own loop, except that the run supplies what `problem.evaluate` returns."""

    algorithm_class: Any = None
    _declarations = Optimizer._declarations | {"algorithm_class"}
    version = 3

    def build_algorithm(self, problem: Problem) -> Algorithm:
        """Return a new pymoo algorithm for `problem`."""
        raise NotImplementedError

    @override
    def refusal(self, problem: Problem) -> str | None:
        is_generational = issubclass(self.algorithm_class, GeneticAlgorithm)
        if problem.coevolving and (not is_generational or issubclass(self.algorithm_class, LoopwiseAlgorithm)):
            return "its genomes play each other, which requires a generational algorithm"
        trial_optimizer = self.with_options()
        try:
            trial_optimizer._run_trial(problem)
        except _AlgorithmError as error:
            # Random costs come without the problem's other outputs, so an operator that reads those fails on them.
            is_inconclusive = trial_optimizer.requires_outputs and trial_optimizer._evaluation_count > 0
            if isinstance(error.__cause__, GameoptError) or not is_inconclusive:
                return error.reason
        return super().refusal(problem)

    def _run_trial(self, problem: Problem) -> None:
        """Run `TRIAL_BATCH_COUNT` steps on random costs to detect an incompatibility with `problem`."""
        rng = np.random.default_rng(0)
        self.start(problem, rng)
        self._algorithm.callback = Callback()
        self._algorithm.display = Display()
        for _ in range(TRIAL_BATCH_COUNT):
            if (X := self.ask()) is None:
                return
            violation = np.zeros(len(X)) if problem.has_constraints else None
            self.tell(Feedback(rng.random((len(X), self._algorithm.problem.n_obj)), violation))

    @contextmanager
    def _convert_errors(self) -> Iterator[None]:
        try:
            with self._random_state:  # Some algorithms use the global generators.
                yield
        except Exception as error:
            reason = str(error) if isinstance(error, GameoptError) else f"it raised {format_exception_summary(error)}"
            reason = reason.rstrip(".!")
            raise _AlgorithmError(f"{self.name} cannot continue: {reason}.", reason) from error

    def _get_termination(self) -> Termination:
        if reason := find_unsupported_setting(self._algorithm):
            raise GameoptError(reason)
        termination = get_custom_termination(self._algorithm)
        if termination is None and isinstance(self._algorithm, RVEA):
            raise GameoptError(RUN_LENGTH_REQUIRED)
        return termination or UnknownLengthTermination()

    @override
    def start(self, problem: Problem, rng: np.random.Generator) -> None:
        self._random_state = IsolatedRandomState(rng)
        self._evaluation_count = 0
        self._space = problem.space
        self._is_coevolving = problem.coevolving
        self._sampling: _InitialGenomeSampling | None = None
        with self._convert_errors():
            self._algorithm = self.build_algorithm(problem)
            termination = self._get_termination()
            self._proxy = self._create_proxy(problem)
            if self._initial_sampler:
                self._install_initial_sampler(self._initial_sampler)
            self._algorithm.setup(self._proxy.pymoo_problem, termination=termination, seed=draw_library_seed(rng))
        self.requires_outputs = isinstance(problem, FromPymoo)

    def _create_proxy(self, problem: Problem) -> ProblemProxy:
        """Create a proxy of `problem`. With `vars`, it has array bounds unless the algorithm samples dictionaries."""
        n_obj = 1 if isinstance(self, SingleObjective) else problem.n_obj
        if isinstance(problem, FromPymoo) and hasattr(problem.pymoo_problem, "vars"):
            proxy = ProblemProxy(problem, n_obj, keep_bounds=True)
            probe_algorithm = self.build_algorithm(problem)
            with suppress(Exception):  # Array operators fail on dictionary bounds. Any other error recurs in the run.
                probe_algorithm.setup(proxy.pymoo_problem, seed=0)
                if isinstance(_to_population(probe_algorithm.ask())[0].X, Mapping):
                    return proxy
        return ProblemProxy(problem, n_obj)

    def _install_initial_sampler(self, initial_sampler: InitialSampler) -> None:
        sampling_owner = getattr(self._algorithm, "initialization", self._algorithm)
        sampling = getattr(sampling_owner, "sampling", None)
        self._sampling = _InitialGenomeSampling(sampling, initial_sampler, self._proxy)
        if sampling is not None:
            sampling_owner.sampling = self._sampling

    def _has_ended(self) -> bool:
        return bool(self._algorithm.termination.force_termination or not self._algorithm.has_next())

    def _get_genomes(self, individuals: Population | None) -> Array | None:
        if not len(population := _to_population(individuals)):
            return None
        return self._space.check(self._space.nearest(self._proxy.encode_genomes(population)))

    def _select_pending(self, population: Population) -> Population:
        """Return the individuals of `population` to score. As in pymoo, evaluated individuals are skipped."""
        if self._is_coevolving or not self._evaluation_count:
            return population
        return population[np.array([not individual.evaluated >= {"F", "G", "H"} for individual in population], bool)]

    @override
    def ask(self) -> Array | None:
        with self._convert_errors():
            for _ in range(MAX_IDLE_STEPS):
                if self._has_ended():
                    break
                self._infills = self._algorithm.ask()
                self._pending = self._select_pending(_to_population(self._infills))
                if (X := self._get_genomes(self._pending)) is not None:
                    return X
                if not self._has_ended():  # As in pymoo's loop, a step may have nothing to score.
                    self._algorithm.advance(infills=self._infills)
        return None

    @override
    def tell(self, feedback: Feedback) -> None:
        algorithm = self._algorithm
        self._evaluation_count += len(feedback.costs)
        with self._convert_errors():
            self._pending.set("CV", None)  # A copied individual would keep its cached violation.
            self._proxy.set_pending_out(feedback.costs, feedback.violation, feedback.outputs)
            algorithm.evaluator.eval(
                algorithm.problem, self._pending, skip_already_evaluated=False, algorithm=algorithm
            )
            algorithm.evaluator.n_eval = self._evaluation_count  # AdaptiveConstraintHandling leaves it at 0.
            algorithm.tell(infills=self._infills)
            self._proxy.check_unmodified()

    @override
    def survivors(self) -> Array | None:
        return self._get_genomes(self._algorithm.pop)

    @override
    def rescore(self, feedback: Feedback) -> None:
        self._algorithm.pop.set("F", feedback.costs)
        reset_ideal_point(self._algorithm, feedback.costs)

    @override
    def notes(self) -> list[str]:
        notes = ["the pymoo algorithm's own termination ended the run"] if self._has_ended() else []
        if self._sampling and self._evaluation_count and not self._sampling.is_used:
            notes.append("the pymoo algorithm has no sampling step, so it did not start from the initial genomes")
        return notes
