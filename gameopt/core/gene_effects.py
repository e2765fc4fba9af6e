"""One-at-a-time sensitivity analysis of a genome's scores, for any problem."""

from typing import Any

import numpy as np

from .errors import GameoptError
from .problem import Problem, get_reference_problem
from .spaces import Space
from .typing import Array

MAX_BATCH_GENES = 2**22
"""Limits the memory of one batch of neighbors."""


def count_effect_evaluations(space: Space) -> int:
    """Return the number of evaluations that `gene_effects` performs for each genome of `space`."""
    genome = space.from_unit(np.zeros(space.n_var))
    neighbors_per_gene = len(space.generate_neighbors(genome, np.arange(1)))
    return 1 + space.n_var * neighbors_per_gene


def gene_effects(problem: Problem, X: Any, seed: int = 0) -> Array:
    """Measure each gene's effect on the scores, by changing one gene at a time.

    A bit is flipped, a number is increased and decreased by a tenth of its range, and a choice takes every other value.
    A coevolving problem is measured against its fixed benchmark opponents.

    Args:
        problem: The problem.
        X: One genome or several.
        seed: On a noisy problem, every change is scored with the same random numbers from this seed.

    Returns:
        (n, n_var, n_obj): the largest absolute change in each score. Infinite scores of infeasible genomes are skipped.

    Raises:
        GameoptError: If `X` is invalid, or if `problem` coevolves and has no `yardstick`.

    Example:
        >>> weigh = gameopt.as_problem(gameopt.Bits(3), [gameopt.maximize("weight")])(lambda x: x @ [5, 0, 1])
        >>> gameopt.gene_effects(weigh, "000")[0, :, 0].tolist()
        [5.0, 0.0, 1.0]
    """
    reference_problem = get_reference_problem(problem)
    if reference_problem is None:
        raise GameoptError(f"Gene effects require fixed opponents, but {problem.name} coevolves and has no yardstick.")
    space = reference_problem.space
    n_var = space.n_var
    X = space.check(X)
    effects = np.zeros((len(X), n_var, reference_problem.n_obj))
    batch_size = max(1, MAX_BATCH_GENES // n_var) if reference_problem.kind == "exact" else 1
    for genome_index, genome in enumerate(X):
        baseline_F = reference_problem.evaluate(genome, seed)
        for gene_indices in np.split(np.arange(n_var), range(batch_size, n_var, batch_size)):
            for neighbors in space.generate_neighbors(genome, gene_indices):
                F = reference_problem.evaluate(neighbors, seed)
                is_defined = np.isfinite(F) & np.isfinite(baseline_F)
                score_differences = np.abs(np.subtract(F, baseline_F, out=np.zeros_like(F), where=is_defined))
                effects[genome_index, gene_indices] = np.maximum(effects[genome_index, gene_indices], score_differences)
    return effects
