"""The report module of `openspiel`."""

import numpy as np

from gameopt import Result
from gameopt.report import Section, Table
from gameopt.toolkit import zeroed
from gameopt_problems._shared.text import describe_opponents, describe_yardstick

from .problem import OpenSpiel

MAX_TABLE_ROWS = 200


def describe_game(problem: OpenSpiel) -> str:
    """Return the definitions of a policy and of its exploitability, and a description of its opponents."""
    best_response_text = "a best reply to it"
    return (
        f"OpenSpiel's two-player game {problem.game}. A genome is a policy for both seats: a probability for each "
        f"action in each of the {len(problem.sequence_form.states):,} information states, the situations that a player "
        "can tell apart. A policy's exploitability is what a best reply gains against it, and is 0 at a Nash "
        "equilibrium.\n\n"
        f"A policy plays {describe_opponents(problem, best_response_text)}. "
        f"{describe_yardstick(problem, 'its exploitability')}"
    )


def build_sections(problem: OpenSpiel, result: Result) -> list[Section]:
    """Return the exploitability of the recommended policy of `result`, and a table of that policy."""
    X, F = result.comparable_front()
    probabilities = zeroed(problem.probabilities(X[0]), 1).tolist()
    rows = [
        [state.label, action, probability]
        for state in sorted(problem.sequence_form.states, key=lambda state: (len(state.text), state.label))
        for action, probability in zip(state.action_names, probabilities[state.genes], strict=True)
    ]
    uniform_exploitability = problem.score_field(0 * X[:1])[0, 0]  # The uniform policy.
    exploitability, uniform_exploitability = zeroed(
        [F[0, 0], uniform_exploitability], max(uniform_exploitability, np.abs(result.first_F).max())
    )
    conclusion = (
        f"The recommended policy has an exploitability of {exploitability:.4g}, "
        f"and the uniform policy has {uniform_exploitability:.4g}."
    )
    source_text = "yardstick.csv. It plays like the run's mixed strategy" if result.coevolution else "front.csv"
    policy_text = f"The recommended policy is row 1 of {source_text}."
    if len(rows) > MAX_TABLE_ROWS:
        policy_text += (
            f" The table has {MAX_TABLE_ROWS} of its {len(rows):,} actions, from the states with the shortest names."
        )
    table = Table("Recommended policy", ["information state", "action", "probability"], rows[:MAX_TABLE_ROWS])
    return [Section("conclusion", "", [conclusion]), Section("policy", "Policy", [policy_text, table])]
