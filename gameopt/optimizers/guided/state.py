"""The records that the kernels of `guided` operate on."""

from typing import NamedTuple

from gameopt.core.typing import Array

MUTATION, CROSSOVER, SPARSE_DIFFERENCE, DENSE_DIFFERENCE, RANDOM_STEP = range(5)
"""The variation operators, as array indices. The last three change real genes, and only spaces with some use them."""
MATING_POOL_SIZE = 256
"""The size of the sample from which a batch takes its parents and mates."""
REWARD, COUNT = range(2)
"""The first index into `step_statistics` and `operator_statistics`."""


class PopulationParameters(NamedTuple):
    """The selection and variation parameters of one population. Distances are fractions of the front's range."""

    cell_size: float
    """Genomes whose costs lie in one grid cell of this size count as one behavior."""
    temperature: float = 0.0015
    """A genome this far behind the front is selected 1/e times as often."""
    tradeoff_weight: float = 0.002
    """The weight with which the sum of all costs is added to each cost. A larger one favors the knee."""
    crossover_rate: float = 0.1
    """The probability of crossover, in a space without real genes."""
    rare_gene_rate: float = 0.0
    """The probability that a child's mutation favors rarely used genes."""
    drift_rate: float = 0.14
    """The mutation rate of the genes that neither the parent nor the mate uses."""
    usage_threshold: float = 0.6
    """A gene with fewer expected lookups than this counts as unused."""
    offspring_count_scale: float = 12.0
    """After this many children, a parent is selected a quarter as often."""
    statistics_decay: float = 0.99
    """The factor on `step_statistics` after each batch."""
    min_operator_weight: float = 0.2
    """With real genes, the weight of an operator without any reward. The most rewarded one has 1 more."""


class PopulationArrays(NamedTuple):
    """A population's members and their children. Each occupies one slot, which is a row index."""

    X: Array
    usage: Array
    costs: Array
    front_gaps: Array
    """The distance behind the front."""
    improvements: Array
    """The distance ahead of the front at the time of insertion."""
    offspring_counts: Array
    parents: Array
    operators: Array
    """The variation operator that created each genome."""
    order: Array
    """All slots: those of the members, best first, followed by the free ones."""
    cost_ranges: Array
    """(n_obj,): the front's range."""
    cumulative_parent_weights: Array
    """A buffer for the members' selection weights."""
    mating_pool: Array
    """A buffer for the slots of the sampled parents."""


class VariationState(NamedTuple):
    """The space, and a population's statistics on which variations are effective."""

    low: Array
    high: Array
    gene_types: Array
    step_statistics: Array
    """(2, 2, n_var): the `REWARD` and the `COUNT` of each gene's recent downward and upward steps."""
    operator_statistics: Array
    """(2, operators): the `REWARD` and the `COUNT` of each operator's recent children."""
    effect_rates: Array
    """(2, n_var): how often a downward and an upward step in each gene have changed the costs."""
    cumulative_operator_weights: Array
    cumulative_mutation_weights: Array
    """A buffer for the weights with which one child's genes are chosen for mutation."""
    drifting_genes: Array
    """A buffer for the indices of the genes that neither one child's parent nor its mate uses."""
