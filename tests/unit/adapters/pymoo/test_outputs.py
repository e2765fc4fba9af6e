"""The encoding of a pymoo problem's outputs."""

import numpy as np
import pytest

import gameopt
from gameopt.adapters.pymoo.outputs import decode_outputs, encode_outputs
from gameopt.core.evaluation import Extras, evaluate_batch
from tests.support.pymoo_examples import Portfolio


def test_outputs_round_trip():
    problem = gameopt.from_pymoo(Portfolio())
    outputs = evaluate_batch(problem, problem.space.sample(9, np.random.default_rng(0)), 0, Extras.OUTPUTS).outputs
    assert outputs[0].keys() == {"F", "G", "H", "sector", "exposure"}
    np.testing.assert_equal(list(decode_outputs(encode_outputs(outputs))), list(outputs))


@pytest.mark.parametrize(
    "rows", [[{"plan": {}}], [{1: np.ones(1)}], [{"a": np.ones(1)}, {}], [{"a": np.ones(1)}, {"a": np.ones(2)}]]
)
def test_objects_and_ragged_outputs_are_not_encoded(rows):
    assert encode_outputs(np.array(rows)) is None
