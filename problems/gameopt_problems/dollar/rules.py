"""The rules of the game, and the layout of a network's genome (Greenwood and Ashlock).

Bids that total at most 1 are coordinated, and are paid. Bids that the subsidy covers are also paid: they total at most
1 + subsidy, and lie within a Euclidean distance of subsidy from the equal split. Otherwise no player is paid.

A network's inputs are the other players' bids, then 0.5 if the round was coordinated: first for the last round, then
for the one before. Its genome is the hidden weights (a row per node), the hidden biases, the output weights and the
output bias. Every node applies tanh(GAIN * t), and the bid is (output + 1) / 2.
"""

import math
from typing import NamedTuple

import numpy as np

from gameopt import Array

GAIN = 2.5
COORDINATION_SIGNAL = 0.5
TOLERANCE = 1e-9
MAX_INITIAL_WEIGHT = 0.01
BID_GRID_SIZE = 2400
SHIFTING_BIDDER_REMAINDERS = (
    (0.4, 0.7),
    (0.6, 1.3),
    (0.8, 0.5),
    (1.0, 1.6),
    (1.1, 0.9),
    (1.3, 0.6),
    (1.5, 1.2),
    (1.7, 1.4),
)
"""For each shifting bidder, 1 minus its copies' total bid, in equal splits: initially, and after coordination."""


class Rules(NamedTuple):
    """The options of `Dollar` that define a match."""

    player_count: int
    hidden_count: int
    rounds: int
    subsidy: float

    @property
    def genome_length(self) -> int:
        """The number of weights and biases of a network."""
        return self.hidden_count * (2 * self.player_count + 2) + 1


def build_gene_labels(rules: Rules) -> list[str]:
    """Return a label for each weight and bias, such as "h1.bid2-1" for an opponent's bid one round ago."""
    input_names = [*(f"bid{opponent}" for opponent in range(1, rules.player_count)), "coordinated"]
    node_names = [f"h{node + 1}" for node in range(rules.hidden_count)]
    input_weight_labels = [f"{node}.{name}-{lag}" for node in node_names for lag in (1, 2) for name in input_names]
    return [
        *input_weight_labels,
        *(f"{node}.bias" for node in node_names),
        *(f"out.{node}" for node in node_names),
        "out.bias",
    ]


def _compute_output_bias(bid: float) -> float:
    """Return the output bias with which a network of zero weights makes `bid`."""
    return math.atanh(2 * bid - 1) / GAIN


def compute_initial_bounds(rules: Rules, is_wide: bool) -> tuple[Array, Array]:
    """Return the bounds of initial populations: small weights, and bids of at least a quarter of the equal split.

    Networks sampled from the entire space almost always overbid jointly, so all score 0 and the fitness landscape is
    flat. If `is_wide`, the biases are centered on three quarters of the equal split, so only some matches are paid.
    Otherwise they end at the equal split, which makes the highest bidder an equilibrium before any search.
    """
    lower_bounds = np.full(rules.genome_length, -MAX_INITIAL_WEIGHT)
    upper_bounds = np.full(rules.genome_length, MAX_INITIAL_WEIGHT)
    min_bias, central_bias, equal_split_bias = (
        max(-1, _compute_output_bias(fraction / rules.player_count)) for fraction in (0.25, 0.75, 1)
    )
    lower_bounds[-1] = min_bias
    upper_bounds[-1] = 2 * central_bias - min_bias if is_wide else equal_split_bias
    return lower_bounds, upper_bounds


def build_constant_bidders(rules: Rules) -> Array:
    """Return networks with constant bids, evenly spaced between 0 and 1."""
    genomes = np.zeros((BID_GRID_SIZE - 1, rules.genome_length))
    genomes[:, -1] = [_compute_output_bias(index / BID_GRID_SIZE) for index in range(1, BID_GRID_SIZE)]
    return genomes


def _build_reactive_bidder(rules: Rules, default_bid: float, coordinated_bid: float) -> Array:
    """Return a network that makes `coordinated_bid` after a coordinated round, and otherwise `default_bid`."""
    default_bias = _compute_output_bias(default_bid)
    bias_difference = _compute_output_bias(coordinated_bid) - default_bias
    genome = np.zeros(rules.genome_length)
    genome[rules.player_count - 1] = 1
    genome[-1 - rules.hidden_count] = bias_difference / math.tanh(GAIN * COORDINATION_SIGNAL)
    genome[-1] = default_bias
    return genome


def build_reference_bidders(rules: Rules) -> dict[str, Array]:
    """Return the reference opponents by name. Runs are ranked against them, so a change requires a new version."""
    equal_split_bid = 1 / rules.player_count
    # Together, the other players leave 0.5 or 1.5 times the equal split.
    high_bid, low_bid = ((1 - remainder * equal_split_bid) / (rules.player_count - 1) for remainder in (0.5, 1.5))
    bids_by_name = {
        "fair": (equal_split_bid, equal_split_bid),
        "greedy": (high_bid, high_bid),
        "meek": (low_bid, low_bid),
        "reactive": (low_bid, high_bid),
    }
    return {name: _build_reactive_bidder(rules, *bid_pair) for name, bid_pair in bids_by_name.items()}


def build_shifting_bidders(rules: Rules) -> Array:
    """Return the bidders of `SHIFTING_BIDDER_REMAINDERS`. No constant bid is a best response to two of them.

    The benchmark suite uses them, so a change requires a new version of both the problem and the suite.
    """
    bids = (1 - np.array(SHIFTING_BIDDER_REMAINDERS) / rules.player_count) / (rules.player_count - 1)
    return np.array([_build_reactive_bidder(rules, *bid_pair) for bid_pair in bids])
