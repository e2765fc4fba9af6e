"""The policy for a problem whose genomes play each other, in one population or in one for each role.

A score is valid only within the batch that produced it. So the survivors are evaluated again with each generation's
offspring, and the result is the front of the last generation.
"""

from collections.abc import Sequence
from functools import partial
from typing import cast, override

import numpy as np

from gameopt.coevolution.opponents import OpponentPool
from gameopt.coevolution.problem import MatchProblem
from gameopt.core.errors import GameoptError
from gameopt.core.evaluation import Evaluation, Extras
from gameopt.core.problem_view import ProblemView
from gameopt.core.randomness import RandomSource, SeedContext, SeedStream
from gameopt.core.result import BUDGET_EXHAUSTED
from gameopt.core.typing import Array
from gameopt.optimizers.base import Feedback, InitialSampler, create_feedback, get_required_extras
from gameopt.run.archive import Batch
from gameopt.run.evaluator import EvaluationRequest
from gameopt.run.stopping import LAST_COMPLETE_GENERATION, SEARCH_EXHAUSTED, is_measured_by_exploitability
from gameopt.run.warm_start import create_initial_sampler

from .base import RunContext, RunOutcome, RunPolicy
from .final_selection import recommend_front
from .population import CHECKPOINT_SAMPLE_COUNT, Population

COEVOLUTION_VERSION = 3
"""Increment it when a change affects results, so that a study does not reuse runs of an earlier version."""
MAX_SNAPSHOTS = 100
MAX_SNAPSHOT_GENES = 2_000_000


class CoevolutionPolicy(RunPolicy):
    """Runs one search for each population, and evaluates their generations together."""

    def __init__(self, context: RunContext) -> None:
        super().__init__(context)
        self._opponent_pool = OpponentPool(self._problem)
        views = self._opponent_pool.population_views
        self._populations = list(map(Population, views, self._evaluator.archives, strict=True))
        self._oracle_budget: int | None = getattr(self._problem, "double_oracle", None)
        """Under double oracle, the evaluations of each best-response search."""
        self._has_constraints = self._problem.has_constraints
        self._last_snapshot_count = 0
        self._next_snapshot_count = 0
        self._next_hall_update_count = 0

    @override
    def execute_search(self) -> str:
        if self._context.warm_start.genomes:
            self._evaluate_initial_genomes()
        self._start_searches()
        stop_reason = self._evolve_populations()
        if self._populations[0].search.ends_on_survivors and not self._oracle_budget:
            survivors = [np.array(population.search.survivors()) for population in self._populations]
            if sum(map(len, survivors)) <= self._evaluator.remaining_count:
                self._evaluate_generation(survivors)
        self.finalize_run(is_urgent=False)
        return stop_reason if self._evaluator.remaining_count else BUDGET_EXHAUSTED

    @override
    def finalize_run(self, is_urgent: bool) -> None:
        """Score the snapshots. If scores are noisy, resample the last generation to remove its selection bias."""
        seed = self._evaluator.seed
        self._take_snapshots()
        if self._evaluator.has_used_rng or self._problem.noisy:
            batches = [population.archive.last_generation.X for population in self._populations]
            scores, _ = self._opponent_pool.score_populations(batches, (seed, SeedStream.FINAL_GENERATION))
            for population, F in zip(self._populations, scores, strict=True):
                population.resampled_F = F
        for role_index, population in enumerate(self._populations):
            population.score_snapshots((seed, SeedStream.REFERENCE_SCORES, role_index))

    @override
    def get_outcomes(self) -> list[RunOutcome]:
        return [population.build_outcome() for population in self._populations]

    def _evaluate_initial_genomes(self) -> None:
        """Evaluate the initial genomes as the first generation, padded to `min_rows` with random genomes."""
        batches = []
        for population, X in zip(self._populations, self._context.warm_start.genomes, strict=True):
            padding_count = max(0, population.problem.min_rows - len(X))
            batches.append(np.vstack([X, population.problem.space.initial(padding_count, self._context.rng)]))
        if sum(map(len, batches)) > self._evaluator.budget:
            raise GameoptError(
                f"budget must cover a first match of {self._problem.min_rows} genomes and the initial genomes: "
                f"at least {sum(map(len, batches))}, got budget={self._evaluator.budget}."
            )
        for population, X, feedback in zip(self._populations, batches, self._evaluate_generation(batches), strict=True):
            population.initial_sampler = create_initial_sampler(population.problem, X, feedback)
        self._finish_generation()

    def _start_searches(self) -> None:
        for population in self._populations:
            self._start_search(population, population.initial_sampler)
            population.best_response = None
        self._evaluator.extras = get_required_extras(self._populations[0].search)

    def _start_search(self, population: Population, initial_sampler: InitialSampler | None) -> None:
        view = population.problem
        if self._oracle_budget:  # The opponents are fixed during a best-response search.
            view = ProblemView(view, coevolving=False, kind="sampled" if view.noisy else "exact")
        optimizer = self._context.optimizer.with_defaults(view)
        population.search = optimizer.create_search(view, self._context.rng.spawn(1)[0], initial_sampler)

    def _generate_offspring(self, population: Population) -> Array | None:
        """Return the next offspring. An exhausted best-response search restarts, because the opponents will change."""
        offspring = population.search.ask()
        if self._oracle_budget and (offspring is None or not len(offspring)):
            self._start_search(population, None)
            return population.search.ask()
        return offspring

    def _evolve_populations(self) -> str:
        """Evaluate generations while `remaining_count` is sufficient, and return the stop reason."""
        while self._evaluator.remaining_count > 0:
            offspring_batches = [self._generate_offspring(population) for population in self._populations]
            batches = []
            survivor_counts = []
            required_count = 0
            for population, offspring in zip(self._populations, offspring_batches, strict=True):
                if offspring is None or not len(offspring):
                    return SEARCH_EXHAUSTED
                survivors = population.best_response if self._oracle_budget else population.search.survivors()
                batches.append(np.array(offspring) if survivors is None else np.concatenate([survivors, offspring]))
                survivor_counts.append(0 if survivors is None else len(survivors))
                required_count += len(batches[-1]) + (survivor_counts[-1] if population.search.ends_on_survivors else 0)
            if required_count > self._evaluator.remaining_count:
                if self._evaluator.evaluation_count:
                    return LAST_COMPLETE_GENERATION
                raise GameoptError(
                    f"The genomes of {self._problem.name} play each other, so budget must cover a complete "
                    f"generation: at least {required_count:,}, not {self._evaluator.budget:,}."
                )
            self._send_feedback(self._evaluate_generation(batches), survivor_counts)
            self._finish_generation()
        return BUDGET_EXHAUSTED

    def _send_feedback(self, feedbacks: Sequence[Feedback], survivor_counts: Sequence[int]) -> None:
        """Pass `feedbacks` to the searches. The first `survivor_counts` rows are survivors, the others offspring."""
        for population, feedback, survivor_count in zip(self._populations, feedbacks, survivor_counts, strict=True):
            if survivor_count and not self._oracle_budget:
                population.search.rescore(feedback.rows(slice(survivor_count)))
            population.search.tell(feedback.rows(slice(survivor_count, None)) if survivor_count else feedback)

    def _score_populations(self, batches: Sequence[Array], seed: tuple[int, ...], extras: Extras) -> Evaluation:
        random_source = RandomSource(seed)
        requires_usage = Extras.DETAILS in extras and self._problem.has_usage
        scores, gene_usage = self._opponent_pool.score_populations(batches, random_source, requires_usage)
        self._evaluator.has_used_rng |= random_source.is_used
        violation = self._problem.violation(batches[0]) if self._has_constraints else None
        return Evaluation(np.concatenate(scores) if len(scores) > 1 else scores[0], violation, gene_usage)

    def _evaluate_generation(self, batches: Sequence[Array]) -> list[Feedback]:
        """Evaluate and record one batch for each population, and return the feedback for each."""
        evaluator = self._evaluator
        request = EvaluationRequest(batches, self._score_populations)
        match_count = self._opponent_pool.count_matches(list(map(len, batches)))
        evaluation, elapsed_seconds = evaluator.evaluate_request(request, match_count)
        violation = evaluation.violation
        feedbacks = []
        start_row = 0
        for population, X in zip(self._populations, batches, strict=True):
            F = evaluation.scores[start_row : start_row + len(X)]
            start_row += len(X)
            X = X.astype(population.problem.space.dtype, copy=False)
            population.archive.record_generation(Batch(X, F, violation, evaluator.evaluation_count, elapsed_seconds))
            feedbacks.append(create_feedback(Evaluation(F, violation, evaluation.gene_usage), evaluator.cost_signs))
        evaluator.report_progress()
        return feedbacks

    def _select_champions(self) -> list[Array]:
        generations = (population.archive.last_generation for population in self._populations)
        return [self._opponent_pool.select_champion(batch.X, batch.F, batch.violation) for batch in generations]

    def _finish_generation(self) -> None:
        evaluator = self._evaluator
        self._update_hall_of_fame()
        if evaluator.evaluation_count >= self._next_snapshot_count:
            self._take_snapshots()
            gene_count = sum(population.archive.last_generation.X.size for population in self._populations)
            snapshot_count = max(1, min(MAX_SNAPSHOTS, MAX_SNAPSHOT_GENES // gene_count))
            self._next_snapshot_count = evaluator.evaluation_count + evaluator.budget // snapshot_count
        elapsed_seconds = evaluator.archive.last_generation.elapsed_seconds
        is_stop_requested = False
        if self._monitor.criteria.callback:
            for archive, role in zip(evaluator.archives, getattr(self._problem, "roles", None) or [""], strict=True):
                batch = archive.last_generation
                is_stop_requested |= self._monitor.invoke_callback(batch.X, batch.F, elapsed_seconds, role)
        self._monitor.check_criteria(self._is_target_reached, is_stop_requested, elapsed_seconds)

    def _update_hall_of_fame(self) -> None:
        """Add the champions at `_next_hall_update_count`. Under double oracle, then restart the searches."""
        evaluator = self._evaluator
        hall_of_fame = self._opponent_pool.hall_of_fame
        if hall_of_fame is not None and evaluator.evaluation_count >= self._next_hall_update_count:
            previous_match_count = hall_of_fame.match_count
            seed = evaluator.derive_seed(SeedStream.HALL_OF_FAME_INSERTION)
            self._opponent_pool.add_champions(self._select_champions(), seed)
            evaluator.match_count += hall_of_fame.match_count - previous_match_count
            if self._oracle_budget:
                self._next_hall_update_count = evaluator.evaluation_count + self._oracle_budget * len(self._populations)
                self._start_searches()
        elif self._oracle_budget:
            for population, champion in zip(self._populations, self._select_champions(), strict=True):
                population.best_response = champion[None]

    def _take_snapshots(self) -> None:
        champions = self._select_champions()
        self._last_snapshot_count = self._evaluator.evaluation_count
        strategies = self._opponent_pool.get_mixtures(champions)
        for population, champion, strategy in zip(self._populations, champions, strategies, strict=True):
            population.take_snapshot(champion, strategy)

    def _is_target_reached(self) -> bool:
        """Test the target at snapshots only: by exploitability if that is the metric, else on the reference problem."""
        if self._last_snapshot_count != self._evaluator.evaluation_count:
            return False
        criteria = self._monitor.criteria
        seed = self._evaluator.derive_seed(SeedStream.PROGRESS_METRIC)
        if is_measured_by_exploitability(self._problem):
            assert criteria.target is not None
            game = cast(MatchProblem, self._problem)
            with SeedContext(game, seed):
                strategies = self._opponent_pool.get_mixtures(self._select_champions())
                return bool(game.exploitability(*strategies) <= criteria.target)
        reference_problem = self._problem.yardstick()
        assert reference_problem is not None
        generation = self._evaluator.archive.last_generation
        X = generation.X[generation.get_feasible_mask()]
        scorer = partial(reference_problem.evaluate, seed=np.random.default_rng(seed))
        if reference_problem.noisy and len(X):
            F = recommend_front(scorer, X, CHECKPOINT_SAMPLE_COUNT, reference_problem.objectives).F
        else:
            F = scorer(X)
        return criteria.is_target_reached(reference_problem, F)
