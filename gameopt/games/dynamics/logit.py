"""Logit dynamics: at each step, a random player samples an action in proportion to exp(beta * payoff)."""

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from gameopt.core.errors import GameoptError, whole_number
from gameopt.core.typing import Array
from gameopt.games.catalog import GameLike, get_game
from gameopt.games.matrix import MatrixGame
from gameopt.games.payoff_scaling import RELATIVE_TOLERANCE, centred, compute_max_payoff_range
from gameopt.games.randomness import create_rng
from gameopt.parallel.jit import compiled

MAX_EXPONENT = 1e8
"""The limit on beta times the payoff range. Above it, rounding errors in the payoffs would determine the result."""
MAX_PROFILES = 512
MAX_STEPS = 10**8


def _validate_beta(game: MatrixGame, beta: float) -> None:
    if not 0 <= beta < np.inf or beta * compute_max_payoff_range(game) > MAX_EXPONENT:
        raise GameoptError(
            f"beta must be at least 0, and beta times the payoff range at most {MAX_EXPONENT:g}, got beta={beta!r}."
        )


def _compute_logits(game: MatrixGame, beta: float) -> Array:
    """Return `beta` times the payoffs, shifted so that each best response has logit 0."""
    _validate_beta(game, beta)
    return beta * centred(game).payoffs


def potential(game: GameLike) -> Array | None:
    """Compute the exact potential function of `game`.

    Args:
        game: Any argument of `get_game`.

    Returns:
        The potential of each action profile, normalized to 0 for the first. None if the game has no exact potential.

    References:
        Monderer and Shapley (1996), "Potential games".
    """
    game = get_game(game)
    potentials = np.zeros(game.shape)
    for player, table in enumerate(game.payoffs):
        # Integrate along the path on which the players deviate from their first actions in index order.
        path_payoffs = table[(slice(None),) * (player + 1) + (slice(1),) * (game.n_players - player - 1)]
        potentials += path_payoffs - path_payoffs.take([0], axis=player)
    residual = max(np.ptp(table - potentials, axis=player).max() for player, table in enumerate(centred(game).payoffs))
    representation_error = sum(np.spacing(np.abs(table).max()) for table in game.payoffs)
    tolerance = RELATIVE_TOLERANCE * game.n_players * compute_max_payoff_range(game) + 3 * representation_error
    return potentials if residual <= tolerance else None


def solve_logit_chain(game: MatrixGame, beta: float) -> Array:
    """Return the stationary distribution by GTH elimination in log space, which is accurate for rare transitions."""
    profile_count = game.payoffs[0].size
    if profile_count > MAX_PROFILES:
        raise GameoptError(
            f"Without a potential, the exact distribution requires a game of at most {MAX_PROFILES} profiles, "
            f"got {profile_count:,} for shape {game.shape}. Use simulate_logit instead."
        )
    profile_indices = np.arange(profile_count).reshape(game.shape)
    log_rates = np.full((profile_count, profile_count), -np.inf)
    for player, logits in enumerate(_compute_logits(game, beta)):
        # Each row lists the profiles that differ only in this player's action.
        profiles, log_responses = (
            np.moveaxis(values, player, -1).reshape(-1, game.shape[player])
            for values in (profile_indices, log_softmax(logits, player))
        )
        log_rates[profiles[:, :, None], profiles[:, None, :]] = log_responses[:, None, :]
    for pivot in range(profile_count - 1, 0, -1):
        log_rates[:pivot, pivot] -= logsumexp(log_rates[pivot, :pivot])
        indirect_log_rates = log_rates[:pivot, pivot, None] + log_rates[pivot, :pivot]
        log_rates[:pivot, :pivot] = np.logaddexp(log_rates[:pivot, :pivot], indirect_log_rates)
    log_weights = np.zeros(profile_count)
    for state in range(1, profile_count):
        log_weights[state] = logsumexp(log_weights[:state] + log_rates[:state, state])
    return softmax(log_weights).reshape(game.shape)


def logit_stationary(game: GameLike, beta: float) -> Array:
    """Compute the exact stationary distribution of logit dynamics.

    Args:
        game: Any argument of `get_game`. Without an exact potential, it may have at most 512 profiles: combinations of
            one action per player.
        beta: The inverse temperature. Players choose in proportion to exp(beta × payoff).

    Returns:
        The stationary probability of each profile, with one axis per player.

    Raises:
        GameoptError: If `beta` is negative or too large, or `game` has no potential and too many profiles.

    Example:
        >>> games.logit_stationary("stag-hunt", beta=0).tolist()
        [[0.25, 0.25], [0.25, 0.25]]

    References:
        Blume (1993), "The statistical mechanics of strategic interaction".
    """
    game = get_game(game)
    potentials = potential(game)
    _validate_beta(game, beta)
    return solve_logit_chain(game, beta) if potentials is None else softmax(beta * potentials)


@compiled()
def _sample_path(response_cdfs: Array, shape: Array, strides: Array, rng: np.random.Generator, path: Array) -> None:
    """Fill `path[1:]` with flat profile indices. `response_cdfs[player, profile]` is the logit response CDF."""
    for step in range(1, len(path)):
        player = int(rng.random() * len(shape))
        stride = strides[player]
        uniform_sample = rng.random()
        profile = path[step - 1] - path[step - 1] // stride % shape[player] * stride
        for _ in range(shape[player] - 1):
            profile += stride * (response_cdfs[player, profile] <= uniform_sample)
        path[step] = profile


def simulate_logit(game: GameLike, beta: float, steps: int = 100_000, seed: int = 0) -> Array:
    """Simulate logit dynamics from a random profile. At each step, one random player revises its action.

    Args:
        game: Any argument of `get_game`.
        beta: The inverse temperature. Players choose in proportion to exp(beta × payoff).
        steps: The length of the run.
        seed: The random seed.

    Returns:
        The actions at each step, with shape (steps, players).

    Raises:
        GameoptError: If `beta`, `steps` or `seed` is out of range.
    """
    game = get_game(game)
    rng = create_rng(seed)
    response_cdfs = np.array(
        [softmax(logits, player).cumsum(player).ravel() for player, logits in enumerate(_compute_logits(game, beta))]
    )
    path = np.full(whole_number(steps, "number of steps", 1, MAX_STEPS), rng.integers(response_cdfs.shape[1]))
    strides = np.append(np.cumprod(game.shape[:0:-1])[::-1], 1)
    _sample_path(response_cdfs, np.array(game.shape), strides, rng, path)
    return np.column_stack(np.unravel_index(path, game.shape))
