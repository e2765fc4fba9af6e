"""The console output and the files of `gameopt ipd prove`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import ROUND_CEILING, Context
from pathlib import Path
from time import monotonic

from rich.console import Console

import gameopt
from gameopt_problems.ipd.problem import IPD
from gameopt_problems.ipd.proof.prover import Proof

LOG_INTERVAL_SECONDS = 30
"""The interval between progress lines if standard error is not a terminal."""
FRONT_FILE_NAME = "front.csv"
PROOF_FILE_NAME = "proof.json"


def format_epsilon(epsilon: float) -> str:
    """Round `epsilon` up to three significant digits, so that the text is still a valid bound."""
    return f"{float(Context(prec=3, rounding=ROUND_CEILING).create_decimal(repr(epsilon))):g}"


@contextmanager
def display_progress() -> Iterator[Callable[[Proof], None]]:
    """Yield a callback that displays the state of a proof on standard error."""
    console = Console(stderr=True)
    last_log_time = monotonic()

    def update_status(proof: Proof) -> None:
        nonlocal last_log_time
        line = f"Proved to epsilon {format_epsilon(proof.epsilon)}. Points: {len(proof.F):,}. Nodes: {proof.nodes:,}."
        status.update(line)
        if not console.is_terminal and monotonic() > last_log_time + LOG_INTERVAL_SECONDS:
            last_log_time = monotonic()
            print(line, file=sys.stderr)

    with console.status("Starting the proof") as status:
        yield update_status


def summarize_proof(problem: IPD, proof: Proof, objective: str | None) -> str:
    """Return the proved statements as text. `objective` is None for a proof of the whole front."""
    subject = f"No strategy of memory {problem.memory}"
    epsilon = format_epsilon(proof.epsilon)
    lines = [] if proof.complete else ["Stopped early, so this is only what was proved by then."]
    if objective:
        best_score = proof.F[0, 0 if objective == "own" else 1]
        lines.append(f"Best {objective} score: {best_score:.8g}, by {problem.space.format(proof.X[0])}")
        lines.append(f"{subject} does better by more than {epsilon}.")
    else:
        front_hypervolume = gameopt.hypervolume(proof.F, problem.objectives, problem.reference_point or ())
        lines.append(f"Points on the front: {len(proof.F):,}. Hypervolume: {front_hypervolume:,.7g}.")
        lines.append(f"Highest own score: {proof.F[0, 0]:.8g}. Lowest opponent's score: {proof.F[-1, 1]:.8g}.")
        lines.append(f"{subject} lies more than epsilon = {epsilon} beyond this front.")
    return "\n".join([*lines, f"Nodes: {proof.nodes:,}"])


def prepare_output_directory(output_directory: Path) -> None:
    """Create `output_directory` and check that it contains no proof, so that an error precedes the computation."""
    try:
        output_directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise gameopt.GameoptError(
            f"Cannot create the output directory {output_directory}: {error.strerror}."
        ) from None
    for path in (output_directory / FRONT_FILE_NAME, output_directory / PROOF_FILE_NAME):
        if path.exists():
            raise gameopt.GameoptError(f"{path} exists already. Specify another directory for --out.")


def save_proof(problem: IPD, proof: Proof, objective: str | None, output_directory: Path) -> None:
    """Write the front to front.csv, and the proved bound and the problem's options to proof.json."""
    rows = [[problem.space.format(x), *scores] for x, scores in zip(proof.X, proof.F.tolist(), strict=True)]
    gameopt.toolkit.write_csv(output_directory / FRONT_FILE_NAME, ["genome", "own", "opponent"], rows)
    record = {
        "epsilon": proof.epsilon,
        "objective": objective,
        "complete": proof.complete,
        "nodes": proof.nodes,
        "problem": problem.name,
        "version": problem.version,
        "options": problem.options,
    }
    (output_directory / PROOF_FILE_NAME).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
