"""The gan problem."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

import gameopt
from gameopt_problems.gan import GAN, mixtures, networks
from tests.support.reference.reference_gan import compute_histogram, sample_generator


def test_distributions_and_scores_match_the_reference_implementation():
    problem = GAN()
    rng = np.random.default_rng(0)
    X = problem.space.sample(4, rng)
    generators, discriminators = np.split(X, 2, axis=1)
    target_distribution = problem.real_distribution
    assert target_distribution == pytest.approx(
        compute_histogram(rng.normal(rng.choice([-2, 0, 2], 10**6), 0.25)), abs=0.001
    )
    distributions = problem.distributions(X)
    histograms = [compute_histogram(sample_generator(genes, 200_000, rng)) for genes in generators]
    assert distributions == pytest.approx(np.array(histograms), abs=0.008)
    discriminator_outputs = networks.compute_discriminator_outputs(discriminators, 60)
    payoff_matrix = np.array(
        [
            [
                generated_distribution @ discriminator_output + target_distribution @ (1 - discriminator_output)
                for discriminator_output in discriminator_outputs
            ]
            for generated_distribution in distributions
        ]
    )
    np.fill_diagonal(payoff_matrix, 0)
    assert problem.evaluate(X) == pytest.approx(
        np.column_stack([payoff_matrix.sum(axis=1), payoff_matrix.sum(axis=0)]) / 3
    )
    assert problem.yardstick().evaluate(X)[:, 0] == pytest.approx(
        1 - np.abs(distributions - target_distribution).sum(axis=1) / 2
    )


@pytest.mark.slow
def test_grown_mixture_fits_three_normals_and_can_be_sparsified():
    problem = GAN()
    rng = np.random.default_rng(1)
    mixture = mixtures.grow(problem, steps=35)
    sample_counts = rng.multinomial(400_000, mixture.generator_weights)
    samples = np.concatenate(
        [
            sample_generator(genes, sample_count, rng)
            for genes, sample_count in zip(mixture.generators, sample_counts, strict=True)
        ]
    )
    sample_overlap = np.minimum(compute_histogram(samples), problem.real_distribution).sum()
    assert sample_overlap == pytest.approx(mixture.overlap, abs=0.01)
    assert mixture.overlap >= 0.9
    assert mixture.epsilon < 1e-6
    sparse_mixture = mixtures.thin(mixture, 0.1)
    assert sparse_mixture.epsilon <= 0.1
    assert np.count_nonzero(sparse_mixture.generator_weights) < np.count_nonzero(mixture.generator_weights)


@pytest.mark.slow
def test_grow_command_writes_normalized_weights_and_a_figure(cli):
    assert cli("gan", "grow", "--steps=2", "--budget=100").status == 0
    (path,) = Path().rglob("generators.csv")
    weights = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), ndmin=2)
    assert weights.sum(axis=0) == pytest.approx([1, 1])
    assert path.with_name("mixture.png").stat().st_size


@pytest.mark.parametrize(
    "text", ["1.5\n2\n-3\n", "Heights, 2024\nvalue\n\n1,5\n2\n-3,0\n", "1.5,2,-3", "x;\n1,5;\n2;\n-3;"]
)
def test_samples_are_read_from_a_file(text):
    Path("data.csv").write_text(text)
    assert GAN(samples="data.csv").samples == [1.5, 2, -3]


def test_sample_file_with_several_columns_is_rejected():
    Path("data.csv").write_text("1.5,2.5\n3.5,4.5\n")
    with pytest.raises(gameopt.GameoptError, match="several columns"):
        GAN(samples="data.csv")


@pytest.mark.parametrize("first_line", ["NaN", "-inf", "n/a", "#DIV/0!", "(1.5)", "2-", "about 1.5"])
def test_invalid_first_sample_is_not_parsed_as_a_header(first_line, tmp_path):
    path = tmp_path / "samples.csv"
    path.write_text("Heights in 2024\nx1\n0.5\n2\n")
    assert gameopt.toolkit.read_numbers(path) == [0.5, 2]
    path.write_text(f"x1\n{first_line}\n0.5\n2\n")
    with pytest.raises(gameopt.GameoptError, match=r"line 2: .* is not a number"):
        gameopt.toolkit.read_numbers(path)


@pytest.mark.parametrize("two_populations", [False, True])
def test_exploitability_matches_enumeration(two_populations):
    problem = GAN(bins=8, hidden=2, two_populations=two_populations)
    rng = np.random.default_rng(2)
    role_mixtures = [gameopt.Mixture(space.sample(3, rng), rng.dirichlet(np.ones(3))) for space in problem.spaces]
    generated_distribution = role_mixtures[0].weights @ networks.compute_distributions(
        role_mixtures[0].X[:, : problem.network_length], 8
    )
    discriminator_output = role_mixtures[-1].weights @ networks.compute_discriminator_outputs(
        role_mixtures[-1].X[:, -problem.network_length :], 8
    )
    pure_discriminators = np.array(list(product([0, 1], repeat=9)))
    constant_generators = np.zeros((301, problem.network_length))
    constant_generators[:, -1] = np.linspace(-1.5, 1.5, 301)
    generator_distributions = networks.compute_distributions(
        np.vstack([constant_generators, rng.uniform(-1, 1, (2000, problem.network_length))]), 8
    )
    max_payoff = (
        generator_distributions @ discriminator_output + problem.real_distribution @ (1 - discriminator_output)
    ).max()
    min_payoff = (
        pure_discriminators @ generated_distribution + (1 - pure_discriminators) @ problem.real_distribution
    ).min()
    assert problem.exploitability(*role_mixtures) == pytest.approx((max_payoff - min_payoff) / len(role_mixtures))


def test_role_scores_match_those_of_combined_genomes():
    X = GAN().space.sample(5, np.random.default_rng(0))
    role_problem = GAN(two_populations=True)
    generators, discriminators = np.split(X, 2, axis=1)
    payoff_matrix = GAN().against(X, X)[:, :, 0]
    scores = role_problem.evaluate_roles({"generator": generators, "discriminator": discriminators})
    assert scores["generator"][:, 0] == pytest.approx(payoff_matrix.mean(axis=1))
    assert scores["discriminator"][:, 0] == pytest.approx(2 - payoff_matrix.mean(axis=0))
    assert role_problem.role_yardstick(0).evaluate(generators) == pytest.approx(GAN().yardstick().evaluate(X))
    assert (role_problem.role_yardstick(1).evaluate(discriminators)[:, 0] <= 2 - payoff_matrix.max(axis=0)).all()
    assert role_problem.role_labels(0) + role_problem.role_labels(1) == GAN().gene_labels()


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["two_populations=true", "opponents=population"])
def test_run_writes_the_report(cli, setting):
    assert cli("run", "gan", "--budget=500", "--seed=0", "--out=out", f"--set={setting}").status == 0
    assert "Its exploitability is" in Path("out/report.html").read_text(encoding="utf-8")
