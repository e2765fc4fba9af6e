"""Small problems for testing the framework."""

import numpy as np

import gameopt

SPACES = {
    "bits": gameopt.Bits(12),
    "one bit": gameopt.Bits(1),
    "reals": gameopt.Reals(4, -2, 3),
    "one real": gameopt.Reals(1),
    "fixed gene": gameopt.Reals(3, [0, 1, 0], [1, 1, 2]),
    "integers": gameopt.Integers(5, -3, 7),
    "probabilities": gameopt.Probabilities(2, 3),
}


class Nondecreasing(gameopt.Space):
    """A custom space of nondecreasing genomes, defined by `repair`."""

    def __init__(self):
        super().__init__(4, 0, 2)

    def repair(self, X):
        return np.sort(X, axis=1)


class EvenIntegers(gameopt.Integers):
    """A custom space of even integers, defined by `from_unit`."""

    def from_unit(self, U):
        return super().from_unit(U) // 2 * 2


STYLES = ["bold", "tit for tat", "-shy"]
STRUCTURED_SPACES = {
    "permutation": gameopt.Permutation(6),
    "choice": gameopt.Choice(STYLES, 5),
    "mixed": gameopt.Mixed(
        speed=gameopt.Reals(2), order=gameopt.Permutation(4), style=gameopt.Choice(STYLES), on=gameopt.Bits(2)
    ),
    "repaired": Nondecreasing(),
    "mapped": EvenIntegers(4, 0, 9),
    "own parts": gameopt.Mixed(
        rising=Nondecreasing(), inner=gameopt.Mixed(even=EvenIntegers(2, 0, 9), order=gameopt.Permutation(2))
    ),
}


def is_in_space(space_name, X):
    """Return whether every row of `X` is in `STRUCTURED_SPACES[space_name]`, without calling that space."""
    X = np.asarray(X)
    checks_by_space = {
        "permutation": lambda: [np.sort(X) == range(6)],
        "choice": lambda: [np.isin(X, range(3))],
        "mixed": lambda: [np.sort(X[:, 2:6]) == range(4), np.isin(X[:, 6], range(3)), np.isin(X[:, 7:], range(2))],
        "repaired": lambda: [np.diff(X) >= 0],
        "mapped": lambda: [X % 2 == 0],
        "own parts": lambda: [np.diff(X[:, :4]) >= 0, X[:, 4:6] % 2 == 0, np.sort(X[:, 6:]) == range(2)],
    }
    return all(mask.all() for mask in checks_by_space[space_name]())


class TwoTargets(gameopt.Problem):
    """Maximizes the sum of the genes, and minimizes the squares of their first half. It records every batch."""

    genes: str = "reals"
    objectives = (gameopt.maximize("total"), gameopt.minimize("head"))
    reference_point = (-20, 100)
    default_pop_size = 10

    def setup(self):
        self.space = (SPACES | STRUCTURED_SPACES)[self.genes]
        self.batches = []

    def score(self, X):
        self.batches.append(X.copy())
        return score_two_targets(X)


def score_two_targets(X):
    """Return the scores of `TwoTargets`."""
    X = X.astype(float)
    return np.column_stack([X.sum(axis=1), (X[:, : (X.shape[1] + 1) // 2] ** 2).sum(axis=1)])


def compute_reference_front(F, signs):
    """Return the distinct nondominated rows of `F`, by comparing all pairs. `signs` converts scores to costs."""
    costs = np.unique(F * signs, axis=0)
    nondominated_costs = [
        row for row in costs if not any((other_row <= row).all() and (other_row < row).any() for other_row in costs)
    ]
    return np.array(nondominated_costs) * signs


ROCK_PAPER_SCISSORS_PAYOFFS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


class RockPaperScissors(gameopt.MatchProblem):
    space = gameopt.Probabilities(1, 3)
    symmetric = True

    def match_batch(self, A, B):
        payoffs = np.einsum(
            "mi,ij,mj->m", self.space.normalize(A)[:, 0], ROCK_PAPER_SCISSORS_PAYOFFS, self.space.normalize(B)[:, 0]
        )
        return np.column_stack([payoffs, -payoffs])

    def exploitability(self, mixture):
        return (ROCK_PAPER_SCISSORS_PAYOFFS @ (mixture.weights @ self.space.normalize(mixture.X)[:, 0])).max()


class Raid(gameopt.MatchProblem):
    roles = {"attacker": gameopt.Bits(3), "defender": gameopt.Reals(3)}

    def match(self, attacker, defender):
        attacker_payoff = attacker @ (1 - defender / max(defender.sum(), 1)) - 0.6 * attacker.sum()
        return attacker_payoff, -attacker_payoff
