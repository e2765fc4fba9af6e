"""DEAP scripts on a coevolving problem."""

import pickle
import random

import pytest
from deap import tools

import gameopt
from tests.support.adapter_scripts import DEAP_OFFSPRING_COUNT, DEAP_POP_SIZE, DEAP_SCRIPTS, run_deap_script
from tests.support.optimizer_problems import Deteriorating


@pytest.mark.parametrize("genes", ["reals", "bits"])
@pytest.mark.parametrize("script", DEAP_SCRIPTS)
def test_selection_reads_no_stale_fitness(script, genes):
    random.seed(1)
    problem = Deteriorating(genes=genes)
    toolbox = gameopt.to_deap(problem)
    hall_of_fame = tools.HallOfFame(2)

    def select_with_fitness_check(individuals, k):
        referenced_individuals = [*individuals, *hall_of_fame]
        expected = problem.compute_current_scores(referenced_individuals).tolist()
        assert [list(individual.fitness.values) for individual in referenced_individuals] == expected
        return tools.selTournament(individuals, k, 2)

    toolbox.register("select", select_with_fitness_check)
    run_deap_script(script, toolbox, halloffame=hall_of_fame)
    assert 6 <= len(problem.batches) <= 7
    # Individuals that were garbage collected are not scored.
    assert max(map(len, problem.batches)) <= DEAP_POP_SIZE + DEAP_OFFSPRING_COUNT + 2 + 2


def test_operations_that_would_leave_a_stale_fitness_raise():
    toolbox = gameopt.to_deap(Deteriorating())
    individual = toolbox.individual()
    individual.fitness.values = toolbox.evaluate(individual)  # A single individual plays random opponents.
    unpickled_individual = pickle.loads(pickle.dumps(individual))
    assert (unpickled_individual, unpickled_individual.fitness.values) == (individual, individual.fitness.values)
    with pytest.raises(gameopt.GameoptError, match="does not track"):
        toolbox.evaluate(unpickled_individual)
    with pytest.raises(gameopt.GameoptError, match="one process"):
        pickle.dumps(toolbox.evaluate)
    individual.fitness.values = (1, 2)
    with pytest.raises(gameopt.GameoptError, match=r"values=\(1.0, 2.0\), which toolbox.evaluate did not return"):
        toolbox.map(toolbox.evaluate, [unpickled_individual])
