"""Replicator dynamics, vectorized over initial conditions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853

from gameopt.core.errors import GameoptError, whole_number
from gameopt.core.typing import Array
from gameopt.games.catalog import GameLike, get_game
from gameopt.games.matrix import MatrixGame
from gameopt.games.payoff_scaling import compute_max_payoff_range

MAX_VALUES = 2 * 10**8
MAX_POINTS = 10**7
MAX_GENERATIONS = 10**6
MAX_SCALED_TIME = 1e6
"""The limit on time multiplied by the payoff range, which determines the number of solver steps."""


class Trajectories(NamedTuple):
    """The result of `replicator` and `discrete_replicator`."""

    times: Array
    shares: tuple[Array, ...]
    """For each population, the action frequencies with shape (starts, times, actions)."""


def _parse_frequencies(frequencies: ArrayLike | None, action_count: int, parameter_name: str) -> Array:
    """Return the rows of `frequencies`, normalized, with shape (actions, starts). None is the uniform distribution."""
    try:
        rows = np.atleast_2d(np.ones(action_count) if frequencies is None else np.array(frequencies, dtype=float))
    except TypeError, ValueError:
        rows = np.empty((0, 0))
    if rows.shape[1:] != (action_count,) or not (
        np.isfinite(rows).all() and (rows >= 0).all() and rows.any(axis=1).all()
    ):
        raise GameoptError(
            f"Each row of {parameter_name} must have {action_count} non-negative shares, not all 0, "
            f"got {frequencies!r:.80}."
        )
    return (rows / rows.sum(axis=1, keepdims=True)).T


def _build_populations(
    game: MatrixGame, row_start: ArrayLike | None, column_start: ArrayLike | None
) -> tuple[list[Array], list[Array]]:
    """Return each population's payoff table, and its initial frequencies with shape (actions, starts)."""
    population_count = 1 if game.is_symmetric and column_start is None else 2
    tables = list(game.two_tables("Replicator dynamics"))[:population_count]
    populations = [
        _parse_frequencies(start_frequencies, len(table), parameter_name)
        for table, start_frequencies, parameter_name in zip(
            tables, (row_start, column_start), ("start", "other"), strict=False
        )
    ]
    start_counts = [frequencies.shape[1] for frequencies in populations]
    start_count = max(start_counts)
    if any(row_count not in (1, start_count) for row_count in start_counts):
        raise GameoptError(f"start and other must have equally many rows, or one row, got {start_counts}.")
    return tables, [np.broadcast_to(frequencies, (len(frequencies), start_count)) for frequencies in populations]


def _apply_softmax(logits: Array) -> Array:
    """Overwrite `logits`, of shape (..., actions, starts), with their softmax over the actions, and return them."""
    logits -= logits.max(axis=-2, keepdims=True)
    np.exp(logits, out=logits)
    logits *= 1 / logits.sum(axis=-2, keepdims=True)
    return logits


def _check_output_size(populations: list[Array], point_count: int) -> None:
    value_count = sum(frequencies.size for frequencies in populations) * point_count
    if value_count > MAX_VALUES:
        raise GameoptError(
            f"The trajectories would have {value_count:,} values, over the limit of {MAX_VALUES:,}. "
            f"Reduce points or generations (got {point_count:,}), "
            f"or the rows of start (got {populations[0].shape[1]:,})."
        )


def _integrate_log_frequencies(
    tables: list[Array], populations: list[Array], times: Array, tolerance: float
) -> list[Array]:
    """Return each population's frequencies at `times` in [0, 1], with shape (times, actions, starts)."""
    split_indices = [len(populations[0])] if len(populations) == 2 else []
    with np.errstate(divide="ignore"):
        initial_log_frequencies = np.log(np.vstack(populations))

    def compute_growth_rates(_: float, log_changes: Array) -> Array:
        log_frequencies = initial_log_frequencies + log_changes.reshape(initial_log_frequencies.shape)
        states = [_apply_softmax(block) for block in np.split(log_frequencies, split_indices)]
        fitnesses = [table @ opponents for table, opponents in zip(tables, states[::-1], strict=True)]
        growth_rates = [
            fitness - (fitness * state).sum(axis=0) for fitness, state in zip(fitnesses, states, strict=True)
        ]
        return np.concatenate(growth_rates, axis=None)

    solver = DOP853(compute_growth_rates, 0, np.zeros(initial_log_frequencies.size), 1, rtol=tolerance, atol=tolerance)
    trajectories = np.empty((len(times), *initial_log_frequencies.shape))
    start_index = 0
    # `solve_ivp` would copy all points several times. This loop finalizes each step's points while they are in cache.
    while start_index < len(times):
        if message := solver.step():
            raise GameoptError(
                f"The integration with tolerance={tolerance!r} failed at {solver.t:.1%} of time: {message}"
            )
        stop_index = int(times.searchsorted(solver.t, side="right"))
        if stop_index > start_index:
            log_changes = solver.dense_output()(times[start_index:stop_index]).T.reshape(
                -1, *initial_log_frequencies.shape
            )
            for block in np.split(
                np.add(log_changes, initial_log_frequencies, out=trajectories[start_index:stop_index]),
                split_indices,
                axis=1,
            ):
                _apply_softmax(block)
            start_index = stop_index
    return np.split(trajectories, split_indices, axis=1)


def replicator(
    game: GameLike,
    start: ArrayLike | None = None,
    other: ArrayLike | None = None,
    *,
    time: float = 10,
    points: int = 200,
    tolerance: float = 1e-9,
) -> Trajectories:
    """Integrate continuous replicator dynamics, in which an action's growth rate is its payoff minus the mean payoff.

    The solver integrates log frequencies, so they stay on the simplex and rare actions keep their relative precision.

    Args:
        game: Any argument of `get_game`, with two players.
        start: One or more rows of initial action frequencies. Default: uniform.
        other: The column player's initial frequencies. With these, or in an asymmetric game, there are two populations.
        time: The end time.
        points: The number of evenly spaced times to return.
        tolerance: The solver's relative and absolute tolerance.

    Returns:
        `times`, and `shares`: for each population, the frequencies with shape (starts, times, actions).

    Raises:
        GameoptError: If `start` or `other` is invalid, `time` or `points` is out of range, or the solver fails.

    Example:
        >>> times, (shares,) = games.replicator("prisoners-dilemma", [0.9, 0.1], time=20)
        >>> shares[0, -1].round(3).tolist()
        [0.0, 1.0]

    References:
        Taylor and Jonker (1978), "Evolutionary stable strategies and game dynamics".
    """
    game = get_game(game)
    tables, populations = _build_populations(game, start, other)
    points = whole_number(points, "number of points", 2, MAX_POINTS)
    _check_output_size(populations, points)
    if not 0 < time < np.inf or time * compute_max_payoff_range(game) > MAX_SCALED_TIME:
        raise GameoptError(
            f"time must be above 0, and time times the payoff range at most {MAX_SCALED_TIME:g}, got time={time!r}."
        )
    # Solver time runs from 0 to 1, so that the step sizes do not depend on the unit of the payoffs.
    scaled_tables = [time * (table - table.max(axis=0)) for table in tables]
    solver_times = np.linspace(0, 1, points)
    trajectories = _integrate_log_frequencies(scaled_tables, populations, solver_times, tolerance)
    return Trajectories(time * solver_times, tuple(trajectory.transpose(2, 0, 1) for trajectory in trajectories))


def discrete_replicator(
    game: GameLike, start: ArrayLike | None = None, other: ArrayLike | None = None, *, generations: int = 100
) -> Trajectories:
    """Iterate discrete replicator dynamics, which multiply each frequency by its payoff divided by the mean payoff.

    Args:
        game: Any argument of `get_game`, with two players and no negative payoff.
        start: One or more rows of initial action frequencies. Default: uniform.
        other: The column player's initial frequencies, for two populations.
        generations: The number of steps.

    Returns:
        `times` and `shares`, as for `replicator`.

    Raises:
        GameoptError: If an argument is invalid, a payoff is negative, or a population's mean payoff becomes 0.
    """
    game = get_game(game)
    tables, populations = _build_populations(game, start, other)
    generations = whole_number(generations, "number of generations", 1, MAX_GENERATIONS)
    _check_output_size(populations, generations)
    if (game.payoffs < 0).any():
        raise GameoptError(
            f"Discrete replicator dynamics require non-negative payoffs, got a payoff of {game.payoffs.min():g}."
        )
    history = [populations]
    for generation in range(generations):
        weights_by_population = [
            frequencies * (table @ opponents)
            for frequencies, table, opponents in zip(history[-1], tables, history[-1][::-1], strict=True)
        ]
        if not all(offspring_weights.any(axis=0).all() for offspring_weights in weights_by_population):
            raise GameoptError(f"A population's mean payoff is 0 in generation {generation}, so it has no offspring.")
        history.append(
            [offspring_weights / offspring_weights.sum(axis=0) for offspring_weights in weights_by_population]
        )
    trajectories = tuple(np.array(trajectory).transpose(2, 0, 1) for trajectory in zip(*history, strict=True))
    return Trajectories(np.arange(generations + 1), trajectories)
