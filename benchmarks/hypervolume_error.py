"""Measure the error and the CPU time of the hypervolume estimate against exact values."""

from time import process_time

import numpy as np

from gameopt.core.fronts.hypervolume import compute_union_volume, estimate_union_volume

SIZES = [(5, 1000), (6, 200), (8, 50), (10, 25), (20, 12), (32, 12), (100, 12)]
SEED_COUNT = 3


def generate_fronts(n_obj: int, point_count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the (`point_count`, `n_obj`) box side lengths of a linear, concave, convex and random point set."""
    simplex_points = rng.dirichlet(np.ones(n_obj), point_count)
    sphere_points = np.sqrt(simplex_points)
    return [1.1 - simplex_points, 1.1 - sphere_points, 0.1 + sphere_points, rng.random((point_count, n_obj))]


def main() -> None:
    for n_obj, point_count in SIZES:
        relative_errors = []
        total_seconds = 0.0
        for seed in range(SEED_COUNT):
            for side_lengths in generate_fronts(n_obj, point_count, np.random.default_rng(seed)):
                start_time = process_time()
                estimated_volume = estimate_union_volume(side_lengths)
                total_seconds += process_time() - start_time
                relative_errors.append(estimated_volume / compute_union_volume(side_lengths) - 1)
        print(
            f"{n_obj} objectives, {point_count} points: mean error {np.mean(relative_errors):+.3%}, "
            f"largest {np.abs(relative_errors).max():.3%}, {total_seconds / len(relative_errors):.2f} s"
        )


if __name__ == "__main__":
    main()
