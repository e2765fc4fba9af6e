"""The kernels with which a population of `guided` creates children and updates its statistics.

They use scalar loops and preallocated buffers, because array expressions and allocations add seconds of compilation.
"""

import math

import numpy as np

from gameopt.core.spaces.base import CATEGORICAL_GENE, REAL_GENE
from gameopt.core.typing import Array
from gameopt.parallel.jit import compiled, inner

from .state import (
    COUNT,
    CROSSOVER,
    MATING_POOL_SIZE,
    MUTATION,
    RANDOM_STEP,
    REWARD,
    SPARSE_DIFFERENCE,
    PopulationArrays,
    PopulationParameters,
    VariationState,
)

MIN_RELATIVE_STEP = 0.01
"""As a fraction of a real gene's range. Smaller steps come from differences between members."""
STEP_SKEW = 1.5
"""The exponent on the uniform variate that sets the logarithm of a step. Above 1, it favors large steps."""
MIN_DIFFERENCE_FACTOR = 0.3
DIFFERENCE_FACTOR_RANGE = 0.7
MIN_DENSE_GENE_RATE = 0.5
SATURATED_USAGE = 1.5
"""The lookup count at which a gene's mutation weight saturates at 1."""
PRIOR_EFFECT_RATE = 0.3
"""The effect rate of a gene without statistics, which counts as one observation."""
MIN_EFFECT = 0.002
"""The smallest change in the costs, as a fraction of the front's range, that counts as another behavior."""
MIN_POSITIVE = 1e-300


@inner(forceinline=True)
def _draw_uniform(random_state: Array) -> float:
    """Return the next variate in [0, 1) of SplitMix64."""
    random_state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = (random_state[0] ^ (random_state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@inner(forceinline=True)
def _draw_index(index_count: int, random_state: Array) -> int:
    return int(_draw_uniform(random_state) * index_count)


@inner(error_model="numpy")
def _mutate_gene(value: float, low: float, high: float, gene_type: int, random_state: Array) -> float:
    """Return a different category, or `value` after an approximately log-uniform step within [`low`, `high`]."""
    if gene_type == CATEGORICAL_GENE:
        return (value + 1 + int(_draw_uniform(random_state) * high)) % (high + 1)
    is_integer = gene_type != REAL_GENE
    if high == low or (is_integer and high - low == 1):
        return low + high - value
    min_relative_step = 1 / (high - low) if is_integer else MIN_RELATIVE_STEP
    step = (high - low) * min_relative_step ** (_draw_uniform(random_state) ** STEP_SKEW)
    step = (step + 0.5) // 1 if is_integer else step
    is_upward = value <= low or (value < high and _draw_uniform(random_state) < 0.5)
    return min(value + step, high) if is_upward else max(value - step, low)


@inner(forceinline=True)
def _find_weighted_index(cumulative_weights: Array, fraction: float) -> int:
    """Return the index whose interval of `cumulative_weights` contains `fraction` of the total."""
    selected_index = 0
    threshold = fraction * cumulative_weights[-1]
    for index in range(len(cumulative_weights) - 1):
        selected_index += cumulative_weights[index] <= threshold
    return selected_index


@inner(error_model="numpy")
def _fill_mating_pool(
    arrays: PopulationArrays, parameters: PopulationParameters, member_count: int, random_state: Array
) -> None:
    """Select parents by stochastic universal sampling. Weights decrease with front gap and offspring count."""
    cumulative_weights = arrays.cumulative_parent_weights
    mating_pool = arrays.mating_pool
    total_weight = 0.0
    for rank in range(member_count):
        slot = arrays.order[rank]
        proximity = math.exp((arrays.front_gaps[arrays.order[0]] - arrays.front_gaps[slot]) / parameters.temperature)
        total_weight += proximity / (1 + arrays.offspring_counts[slot] / parameters.offspring_count_scale) ** 2
        cumulative_weights[rank] = total_weight
    rank = 0
    offset = _draw_uniform(random_state)
    for pool_index in range(MATING_POOL_SIZE):
        while (
            rank < member_count - 1
            and cumulative_weights[rank] <= (pool_index + offset) / MATING_POOL_SIZE * total_weight
        ):
            rank += 1
        mating_pool[pool_index] = arrays.order[rank]


@inner(error_model="numpy")
def _update_effect_rates(state: VariationState) -> None:
    step_statistics = state.step_statistics
    effect_rates = state.effect_rates
    for gene in range(len(state.low)):
        for direction in range(2):
            if state.high[gene] > state.low[gene]:
                reward = step_statistics[REWARD, direction, gene] + PRIOR_EFFECT_RATE
                effect_rates[direction, gene] = reward / (step_statistics[COUNT, direction, gene] + 1)


@inner(error_model="numpy")
def _update_operator_weights(
    operator_statistics: Array, parameters: PopulationParameters, cumulative_weights: Array
) -> None:
    """Fill `cumulative_weights`. With real genes, each is `min_operator_weight` plus the relative mean reward."""
    total_weight = 0.0
    if len(cumulative_weights) == CROSSOVER + 1:
        cumulative_weights[MUTATION] = 1 - parameters.crossover_rate
        cumulative_weights[CROSSOVER] = 1.0
        return
    max_reward = MIN_POSITIVE
    for operator in range(len(cumulative_weights)):
        cumulative_weights[operator] = operator_statistics[REWARD, operator] / (
            operator_statistics[COUNT, operator] + 1
        )
        max_reward = max(max_reward, cumulative_weights[operator])
    for operator in range(len(cumulative_weights)):
        total_weight += parameters.min_operator_weight + cumulative_weights[operator] / max_reward
        cumulative_weights[operator] = total_weight


@inner(error_model="numpy")
def _perturb_real_genes(
    arrays: PopulationArrays,
    state: VariationState,
    child_slot: int,
    minuend_slot: int,
    subtrahend_slot: int,
    random_state: Array,
) -> None:
    """Add a scaled difference `X[minuend_slot] - X[subtrahend_slot]`, or a random step, to `X[child_slot]`."""
    X = arrays.X
    operator = arrays.operators[child_slot]
    n_var = len(state.low)
    if operator == RANDOM_STEP:
        scale_factor = MIN_RELATIVE_STEP ** _draw_uniform(random_state)
    else:
        scale_factor = MIN_DIFFERENCE_FACTOR + DIFFERENCE_FACTOR_RANGE * _draw_uniform(random_state)
    gene_rate = 1 / n_var if operator == SPARSE_DIFFERENCE else MIN_DENSE_GENE_RATE + _draw_uniform(random_state)
    forced_gene = _draw_index(n_var, random_state)
    for gene in range(n_var):
        if state.gene_types[gene] == REAL_GENE and (gene == forced_gene or _draw_uniform(random_state) < gene_rate):
            low = state.low[gene]
            high = state.high[gene]
            if operator == RANDOM_STEP:
                step = (high - low) * (2 * _draw_uniform(random_state) - 1)
            else:
                step = X[minuend_slot, gene] - X[subtrahend_slot, gene]
            X[child_slot, gene] = min(max(X[child_slot, gene] + scale_factor * step, low), high)


@compiled(nogil=True, error_model="numpy", _nrt=False)
def generate_children(
    arrays: PopulationArrays,
    state: VariationState,
    parameters: PopulationParameters,
    member_count: int,
    child_count: int,
    random_state: Array,
) -> None:
    """Fill the first `child_count` free slots of `arrays` with children of the `member_count` members."""
    X = arrays.X
    usage = arrays.usage
    mating_pool = arrays.mating_pool
    low = state.low
    high = state.high
    gene_types = state.gene_types
    effect_rates = state.effect_rates
    operator_weights = state.cumulative_operator_weights
    mutation_weights = state.cumulative_mutation_weights
    drifting_genes = state.drifting_genes
    n_var = len(low)
    _fill_mating_pool(arrays, parameters, member_count, random_state)
    _update_effect_rates(state)
    _update_operator_weights(state.operator_statistics, parameters, operator_weights)
    for index in range(member_count, member_count + child_count):
        child = arrays.order[index]
        parent = mating_pool[_draw_index(MATING_POOL_SIZE, random_state)]
        mate = mating_pool[_draw_index(MATING_POOL_SIZE, random_state)]
        operator = _find_weighted_index(operator_weights, _draw_uniform(random_state))
        favors_rare_genes = _draw_uniform(random_state) < parameters.rare_gene_rate
        arrays.parents[child] = parent
        arrays.operators[child] = operator
        arrays.offspring_counts[parent] += 1
        usage_threshold = MIN_POSITIVE if favors_rare_genes else parameters.usage_threshold

        # Another change may activate an unused gene, so it inherits the value of a mate that uses it.
        # This loop is branchless, because its conditions are unpredictable.
        total_weight = 0.0
        drifting_count = 0
        for gene in range(n_var):
            parent_value = X[parent, gene]
            mate_value = X[mate, gene]
            parent_usage = usage[parent, gene]
            is_unused = parent_usage < usage_threshold
            is_used_by_mate = usage[mate, gene] >= parameters.usage_threshold
            X[child, gene] = mate_value if is_unused & is_used_by_mate else parent_value
            drifting_genes[drifting_count] = gene
            drifting_count += is_unused & (not is_used_by_mate)
            weight = 1.0 / (1 + parent_usage) if favors_rare_genes else min(parent_usage / SATURATED_USAGE, 1.0)
            direction = int(2 * parent_value < low[gene] + high[gene])
            total_weight += (not is_unused) * weight * effect_rates[direction, gene]
            mutation_weights[gene] = total_weight
        for _ in range(int(parameters.drift_rate * drifting_count + _draw_uniform(random_state))):
            gene = drifting_genes[_draw_index(drifting_count, random_state)]
            X[child, gene] = _mutate_gene(X[child, gene], low[gene], high[gene], gene_types[gene], random_state)

        if operator == CROSSOVER:
            for gene in range(n_var):
                if usage[parent, gene] >= usage_threshold and _draw_uniform(random_state) < 0.5:
                    X[child, gene] = X[mate, gene]
        elif operator != MUTATION:
            random_member = arrays.order[_draw_index(member_count, random_state)]
            _perturb_real_genes(arrays, state, child, mate, random_member, random_state)

        # A child that equals its parent in every used gene behaves identically, so it must mutate.
        has_changed = False
        for gene in range(0 if operator == MUTATION else n_var):
            has_changed |= (usage[parent, gene] >= usage_threshold) & (X[child, gene] != X[parent, gene])
        if not has_changed:
            if total_weight:
                gene = _find_weighted_index(mutation_weights, _draw_uniform(random_state))
            else:
                gene = _draw_index(n_var, random_state)
            X[child, gene] = _mutate_gene(X[child, gene], low[gene], high[gene], gene_types[gene], random_state)


@compiled(nogil=True, error_model="numpy", _nrt=False)
def update_statistics(
    arrays: PopulationArrays, state: VariationState, parameters: PopulationParameters, child_slots: Array
) -> None:
    """Update the operator and step statistics in `state` from the improvements and cost changes of `child_slots`."""
    X = arrays.X
    usage = arrays.usage
    costs = arrays.costs
    step_statistics = state.step_statistics
    operator_statistics = state.operator_statistics
    for child_slot in child_slots:
        parent_slot = arrays.parents[child_slot]
        operator_statistics[REWARD, arrays.operators[child_slot]] += min(max(arrays.improvements[child_slot], 0.0), 1.0)
        operator_statistics[COUNT, arrays.operators[child_slot]] += 1
        cost_change = 0.0
        for objective in range(len(arrays.cost_ranges)):
            cost_change += (
                abs(costs[child_slot, objective] - costs[parent_slot, objective]) / arrays.cost_ranges[objective]
            )
        for gene in range(X.shape[1]):
            if (X[child_slot, gene] != X[parent_slot, gene]) & (usage[parent_slot, gene] >= parameters.usage_threshold):
                direction = int(X[child_slot, gene] > X[parent_slot, gene])
                step_statistics[REWARD, direction, gene] += cost_change > MIN_EFFECT
                step_statistics[COUNT, direction, gene] += 1
