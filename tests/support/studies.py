"""Study definitions, and access to a study's results."""

import csv
from pathlib import Path

import gameopt

MINIMAL_STUDY = 'seeds = 2\nbudget = 50\nproblems = "nash"\noptimizers = "random"'

SMALL_STUDY = """
seeds = 3
budget = 300

[[problems]]
name = "ipd"
rounds = 20
memory = 2

[[problems]]
name = "smm"

[[optimizers]]
name = "nsga2"
pop_size = 20

[[optimizers]]
name = "cmaes"
"""

# Noise makes the runs slow enough to be interrupted.
SLOW_STUDY = """
seeds = 4
budget = 3000
problems = [{name = "ipd", noise = 0.05}]
optimizers = [{name = "ga", pop_size = 50}]
"""


def write_file(text, path="study.toml"):
    Path(path).write_text(text, encoding="utf-8")
    return path


def run_study_text(text, output_directory="out", **options):
    """Run the study file `text`, by default in one worker and without a report."""
    return gameopt.run_study(write_file(text), output_directory, **{"workers": 1, "report": False} | options)


def read_study_results(directory):
    """Return the rows of runs.csv without their durations, and the fronts."""
    with open(Path(directory, "runs.csv"), encoding="utf-8") as file:
        rows = [{**row, "seconds": None} for row in csv.DictReader(file)]
    return rows, gameopt.load_study(directory).fronts()


def list_journals(directory):
    return list(Path(directory).glob("runs/*.journal"))
