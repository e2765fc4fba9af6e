"""Normalization of payoffs by positive affine transformations, under which every player's preferences are invariant."""

from fractions import Fraction
from math import gcd, lcm

import numpy as np

from gameopt.core.typing import Array

from .matrix import MatrixGame

RELATIVE_TOLERANCE = 16 * np.finfo(float).eps
"""The relative rounding error of a few arithmetic operations."""
MAX_GRID_ERROR = 1e-10
MAX_GRID_DENOMINATOR = 10**6
MAX_LITERAL_DENOMINATOR = 10**4
MAX_LITERAL_MAGNITUDE = 10**4
MAX_EXACT_VALUES = 10_000


def _is_short_decimal(payoff: float) -> bool:
    """Return whether `payoff` has at most 14 significant digits, or is an exactly representable integer."""
    return float(f"{payoff:.14g}") == payoff or (payoff.is_integer() and abs(payoff) <= 2**53)


def _recover_literal(payoff: float) -> Fraction:
    """Return the fraction that `payoff` was presumably parsed from: 1/10 for 0.1, and 1/3 for 0.333..."""
    if not _is_short_decimal(payoff) and abs(payoff) < MAX_LITERAL_MAGNITUDE:
        approximation = Fraction(payoff).limit_denominator(MAX_LITERAL_DENOMINATOR)
        if float(approximation) == payoff:
            return approximation
    return Fraction(repr(payoff))


def _round_to_grid(payoffs: list[float]) -> list[Fraction] | None:
    """Return the sorted `payoffs` as simple fractions of their range, or None if one exceeds the tolerance."""
    origin = Fraction(min(payoffs, key=abs))
    payoff_range = Fraction(payoffs[-1]) - Fraction(payoffs[0])
    fractions = []
    for payoff in payoffs:
        fraction = (Fraction(payoff) - origin) / payoff_range
        approximation = fraction.limit_denominator(MAX_GRID_DENOMINATOR)
        tolerance = min(RELATIVE_TOLERANCE * float(abs(Fraction(payoff)) / payoff_range), MAX_GRID_ERROR)
        if abs(fraction - approximation) > tolerance:
            return None
        fractions.append(approximation)
    return fractions


def scale_to_integers(table: Array) -> Array:
    """Scale and shift one player's `table` to the smallest Python integers from 0, preserving ties despite rounding."""
    distinct_values, inverse = np.unique(table, return_inverse=True)
    payoffs = distinct_values.tolist()
    has_rounding_errors = len(payoffs) > 1 and not all(map(_is_short_decimal, payoffs))
    fractions = (_round_to_grid(payoffs) if has_rounding_errors else None) or list(map(_recover_literal, payoffs))
    denominator = lcm(*(fraction.denominator for fraction in fractions))
    integers = [int((fraction - fractions[0]) * denominator) for fraction in fractions]
    divisor = gcd(*integers) or 1
    return np.array([integer // divisor for integer in integers], dtype=object)[inverse].reshape(table.shape)


def scale_to_unit_interval(table: Array) -> Array:
    """Scale and shift one player's `table` to floats from 0 to at most 1. Sums are exact if it lies on a grid."""
    if len(np.unique(table)) > MAX_EXACT_VALUES:
        return (table - table.min()) / np.ptp(table)
    integers = scale_to_integers(table)
    return (integers / 2 ** integers.max().bit_length()).astype(float)


def centred(game: MatrixGame) -> MatrixGame:
    """Shift the payoffs so that every best response pays 0.

    Args:
        game: A `MatrixGame`.

    Returns:
        A game with the same regrets, which can be computed without cancellation against a large constant.
    """
    tables = [table - table.max(axis=player, keepdims=True) for player, table in enumerate(game.payoffs)]
    return MatrixGame(tables, game.actions)


def compute_max_payoff_range(game: MatrixGame) -> float:
    """Return the largest range of any player's payoffs in `game`."""
    return float(max(np.ptp(table) for table in game.payoffs))


def is_constant_sum(game: MatrixGame) -> bool:
    """Return whether the two-player `game` is constant-sum after rescaling each player's payoffs."""
    row_table, column_table = (table / (table.max() or 1) for table in map(scale_to_unit_interval, game.payoffs))
    return bool(np.ptp(row_table + column_table) <= 1000 * RELATIVE_TOLERANCE)
