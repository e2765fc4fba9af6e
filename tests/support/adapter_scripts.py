"""The pymoo algorithms and DEAP loops that a user's script would run on an adapted problem."""

from deap import algorithms
from pymoo.algorithms.moo.ctaea import CTAEA
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO

import gameopt
from gameopt.adapters.scalarization import build_weight_lattice

SINGLE_OBJECTIVE_ALGORITHMS = {"GA": lambda: GA(10), "DE": lambda: DE(10), "PSO": lambda: PSO(10), "CMAES": CMAES}
MULTIOBJECTIVE_ALGORITHMS = {
    "NSGA2": lambda n_obj: NSGA2(10),
    "SMSEMOA": lambda n_obj: SMSEMOA(10),
    "MOEAD": lambda n_obj: MOEAD(build_weight_lattice(n_obj, 8), n_neighbors=3),
    "NSGA3": lambda n_obj: NSGA3(build_weight_lattice(n_obj, 8)),
    "CTAEA": lambda n_obj: CTAEA(build_weight_lattice(n_obj, 8)),
}
DEAP_SCRIPTS = ["eaSimple", "eaMuPlusLambda", "eaMuCommaLambda", "tutorial"]
DEAP_POP_SIZE = 12
DEAP_OFFSPRING_COUNT = 16


def create_pymoo_problem_and_algorithm(problem, algorithm_name):
    if algorithm_name in SINGLE_OBJECTIVE_ALGORITHMS:
        pymoo_problem = gameopt.to_pymoo(problem, objective=problem.objectives[0].name)
        return pymoo_problem, SINGLE_OBJECTIVE_ALGORITHMS[algorithm_name]()
    return gameopt.to_pymoo(problem), MULTIOBJECTIVE_ALGORITHMS[algorithm_name](problem.n_obj)


def run_deap_script(script_name, toolbox, generation_count=6, **arguments):
    """Run one of `DEAP_SCRIPTS`, and return its last evaluated population."""
    population = toolbox.population(n=DEAP_POP_SIZE)
    if script_name != "tutorial":
        size_arguments = {} if script_name == "eaSimple" else {"mu": DEAP_POP_SIZE, "lambda_": DEAP_OFFSPRING_COUNT}
        settings = {"cxpb": 0.4, "mutpb": 0.3, "ngen": generation_count, "verbose": False}
        return getattr(algorithms, script_name)(population, toolbox, **size_arguments, **settings, **arguments)[0]
    for _ in range(generation_count):
        unevaluated_individuals = [individual for individual in population if not individual.fitness.valid]
        for individual, fitness_values in zip(
            unevaluated_individuals, list(map(toolbox.evaluate, unevaluated_individuals)), strict=True
        ):
            individual.fitness.values = fitness_values
        parents = toolbox.select(population, len(population))
        population = algorithms.varAnd(parents, toolbox, 0.4, 0.3)
    return parents
