"""The cases of `wide.py`. Each takes a `scale`, 1 or 10, and returns a job or a command's arguments."""

import random
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

import gameopt

Job = Callable[[], object]
PROBLEMS: dict[str, tuple[str, dict[str, object]]] = {
    "ipd": ("ipd", {}),
    "ipd, noise 0.05": ("ipd", {"noise": 0.05}),
    "ipd, memory 5": ("ipd", {"memory": 5}),
    "ipd, population": ("ipd", {"opponents": "population"}),
    "ipd, population, noise 0.05": ("ipd", {"opponents": "population", "noise": 0.05}),
    "ipd, gambler": ("ipd", {"strategy": "gambler"}),
    "ipd, fsm": ("ipd", {"strategy": "fsm"}),
    "ipd, fsm, noise 0.05": ("ipd", {"strategy": "fsm", "noise": 0.05}),
    "ipd, fsm, population": ("ipd", {"strategy": "fsm", "opponents": "population"}),
    "ipd, smm": ("ipd", {"strategy": "smm"}),
    "ipd, all objectives": ("ipd", {"objectives": "own,self_play,worst_case,difference,size,fixation"}),
    "benchmark": ("benchmark", {"instance": 12}),
    "pymoo:zdt1": ("pymoo:zdt1", {}),
    "openspiel": ("openspiel", {"game": "leduc_poker"}),
    "dollar": ("dollar", {}),
    "smm": ("smm", {}),
    "smm, classic": ("smm", {"opponents": "classic", "states": 4}),
    "nash": ("nash", {"game": "random-10"}),
    "exploit": ("exploit", {}),
    "gan": ("gan", {}),
}
OPTIMIZERS = ("guided", "nsga2", "nsga2-deap", "sms-emoa", "moead", "gde3", "mo-cmaes", "ga", "de", "cmaes", "random")
BUDGETS = {"ipd": 160_000, "dollar": 7200, "smm": 15_005, "nash": 20_000, "exploit": 4000, "gan": 2000}
_output_directories = (f"out-{number}" for number in count())


def create_problem(label: str) -> gameopt.Problem:
    name, options = PROBLEMS[label]
    return gameopt.get_problem(name, **options)


def sample_genomes(problem: gameopt.Problem, scale: int) -> gameopt.Array:
    return problem.space.initial(problem.default_pop_size * scale, np.random.default_rng(0))


def prepare_python_scoring(label: str, scale: int) -> Job:
    problem = create_problem(label)
    return partial(problem.evaluate, sample_genomes(problem, scale), 0)


def prepare_pymoo_scoring(label: str, scale: int) -> Job:
    problem = create_problem(label)
    return partial(gameopt.to_pymoo(problem).evaluate, sample_genomes(problem, scale))


def prepare_deap_scoring(label: str, scale: int) -> Job:
    random.seed(0)
    problem = create_problem(label)
    toolbox = gameopt.to_deap(problem)
    population = toolbox.population(n=problem.default_pop_size * scale)
    if problem.coevolving:  # An unchanged population has cached scores. Lists of genes are always scored.
        population = list(map(list, population))
    return partial(toolbox.map, toolbox.evaluate, population)


def prepare_evaluate_command(label: str, scale: int) -> list[str]:
    problem = create_problem(label)
    name, options = PROBLEMS[label]
    X = sample_genomes(problem, scale)
    np.savetxt("genomes.csv", X, "%d" if X.dtype.kind in "bi" else "%.17g", ",")
    return ["evaluate", name, "genomes.csv", *(f"--set={key}={value}" for key, value in options.items())]


def prepare_run(label: str, optimizer: str, scale: int, population_factor: int = 1) -> Job:
    problem = create_problem(label)
    options = {} if optimizer in ("cmaes", "evolsim") else {"pop_size": problem.default_pop_size * population_factor}
    return partial(gameopt.optimize, problem, optimizer, budget=10_000 * scale, seed=1, **options)


def prepare_report(name: str, scale: int) -> Job:
    result = gameopt.optimize(name, budget=BUDGETS[name] * scale, seed=1)
    return lambda: gameopt.save(result, next(_output_directories))


def write_study_file(scale: int) -> str:
    study_toml = f'seeds = {10 * scale}\nbudget = 4000\nproblems = ["ipd"]\noptimizers = ["guided", "nsga2", "ga"]'
    Path("study.toml").write_text(study_toml)
    return "study.toml"


def create_stored_study(scale: int) -> str:
    gameopt.run_study(write_study_file(scale), "study", report=False, workers=1)
    return "study"


def create_stored_run(scale: int) -> str:
    return str(gameopt.save(gameopt.optimize("ipd", budget=40_000 * scale, seed=1), "run", report=False))


def create_resumable_run() -> str:
    arguments = ["run", "ipd", "--budget=25000", "--out=run", "--no-report"]
    subprocess.run([sys.executable, "-m", "gameopt", *arguments], check=True, capture_output=True)
    return "run"


def prepare_study_analysis(scale: int) -> Job:
    directory = create_stored_study(scale)

    def analyze_study() -> object:
        study = gameopt.load_study(directory)
        return study.runs, study.tests(), study.anytime()

    return analyze_study


def prepare_export(export_format: str, scale: int) -> Job:
    directory = create_stored_study(scale)
    return lambda: gameopt.export(directory, export_format, next(_output_directories))


def prepare_gene_usage(scale: int) -> Job:
    problem = create_problem("ipd")
    return partial(problem.usage, sample_genomes(problem, scale))


def prepare_gene_effects(scale: int) -> Job:
    problem = create_problem("smm, classic")
    return partial(gameopt.gene_effects, problem, sample_genomes(problem, scale))


def prepare_bound(scale: int) -> Job:
    return gameopt.get_problem("ipd", rounds=150 * scale).bound


def write_front_file(scale: int) -> str:
    own_scores = np.random.default_rng(0).random(1000 * scale)
    np.savetxt(
        "scores.csv", np.column_stack([own_scores, own_scores**2]), delimiter=",", header="own,opponent", comments=""
    )
    return "scores.csv"


def prepare_proof(scale: int) -> Job:
    return partial(gameopt.get_problem("ipd", memory=2, rounds=40 * scale).prove, 0.1)


def prepare_hall_of_fame_run(scale: int) -> Job:
    return partial(gameopt.optimize, gameopt.get_problem("smm", hall_of_fame=20), budget=1500 * scale, seed=1)


def format_run_command(problem_name: str, budget: int, scale: int) -> str:
    return f"run {problem_name} --seed 1 --budget {budget * scale}"


def prepare_plot_command(suffix: str, scale: int) -> str:
    return f"plot {write_front_file(scale)} --maximize own --minimize opponent --out plot.{suffix}"


ANALYSES: dict[str, Callable[[int], Job]] = {
    "bit usage of 200 genomes": prepare_gene_usage,
    "gene effects of 30 machines": prepare_gene_effects,
    "bound of 150 rounds": prepare_bound,
    "proof at memory 2, 40 rounds": prepare_proof,
    "smm with a hall of fame, budget 1,500": prepare_hall_of_fame_run,
    "tables of a study of 30 runs": prepare_study_analysis,
    **{f"its {name} export": partial(prepare_export, name) for name in ("csv", "latex", "moocore", "iohprofiler")},
    **{f"report of {name}, budget {budget:,}": partial(prepare_report, name) for name, budget in BUDGETS.items()},
}

COMMANDS: dict[str, Callable[[int], list[str] | str]] = {
    "--help": lambda scale: "--help",
    "list": lambda scale: "list",
    "new": lambda scale: "new my_game",
    "check ipd, 150 rounds": lambda scale: f"check ipd --set rounds={150 * scale}",
    **{f"run {name}, budget {budget:,}": partial(format_run_command, name, budget) for name, budget in BUDGETS.items()},
    "study, 30 runs": lambda scale: f"study {write_study_file(scale)}",
    "report of that": lambda scale: f"report {create_stored_study(scale)}",
    "export of that": lambda scale: f"export {create_stored_study(scale)}",
    "ipd explain, 150 rounds": lambda scale: f"ipd explain {create_stored_run(1)} --set rounds={150 * scale}",
    "ipd tournament, 30 entrants": lambda scale: f"ipd tournament {create_stored_run(scale)} --entrants {30 * scale}",
    "ipd export, 150 rounds": lambda scale: f"ipd export gradual --set rounds={150 * scale} --out player.py",
    "resume, budget 50,000": lambda scale: f"resume {create_resumable_run()} --budget {50_000 * scale}",
    **{f"plot, 1,000 points as {suffix}": partial(prepare_plot_command, suffix) for suffix in ("pdf", "html")},
    "nash, 5 actions": lambda scale: f"nash random-{5 * scale}",
    "learn, 10,000 rounds": lambda scale: f"learn chicken q-learning regret-matching --rounds {10_000 * scale}",
    "dynamics replicator, time 20": lambda scale: (
        f"dynamics replicator rock-paper-scissors --start 3,1,1 --time {20 * scale}"
    ),
    "dynamics logit, 200,000 steps": lambda scale: f"dynamics logit stag-hunt --steps {200_000 * scale}",
    "dynamics ising, 2,000 sweeps": lambda scale: f"dynamics ising --sweeps {2000 * scale}",
    "gan grow, 6 steps": lambda scale: f"gan grow --steps {6 * scale}",
}
