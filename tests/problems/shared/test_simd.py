"""The SIMD intrinsics."""

import numba
import numpy as np

from gameopt_problems._shared import simd


def test_vector_tanh_matches_numpy():
    @numba.njit
    def apply_tanh(table):
        for row in range(len(table)):
            simd.store_row(table, row, simd.compute_tanh(simd.load_row(table, row)))

    x = np.append(np.linspace(-25, 25, 79_992), [0, 1e-300, -1e-9, 1e3, -1e3, 1e300, -1e300, 0.17]).reshape(-1, 8)
    expected = np.tanh(x)
    apply_tanh(x)
    assert np.abs(x - expected).max() < 4e-16
