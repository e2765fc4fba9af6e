"""A result file stores every field, under any name that a user chooses."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

import gameopt
from gameopt.storage.result_codec import decode_result, encode_result
from tests.support.result_snapshots import flatten_record

RESULT = gameopt.optimize(gameopt.get_problem("nash"), "random", budget=20, seed=1)


@given(st.lists(st.text(), unique=True, max_size=4))
@example(["options", "inputs", "versions", "annex", "record", "fields", "data", "array", "file", "a", "a.F", "0", "\0"])
def test_roles_options_and_measurements_may_have_any_name(names):
    results_by_role = {name: replace(RESULT, F=RESULT.F + index) for index, name in enumerate(names)}
    result = replace(
        RESULT,
        problem=replace(RESULT.problem, options={name: {"array": name} for name in names}),
        measurements={name: np.arange(index) for index, name in enumerate(names)},
        by_role=results_by_role,
    )
    decoded_result = decode_result(encode_result(result), Path())
    assert flatten_record(decoded_result) == flatten_record(result)
    assert list(decoded_result.by_role) == names


def test_every_field_is_stored():
    scalar_fields = [field.name for field in fields(RESULT) if field.type in (int, float, str, bool)]
    result = replace(RESULT, **dict.fromkeys(scalar_fields, 7), initial=(RESULT.X,), inputs={"a.csv": "1"})
    decoded_result = decode_result(encode_result(result), Path())
    assert flatten_record(decoded_result) == flatten_record(result) and decoded_result.run_key == 7


def test_only_a_format_3_note_marks_a_surrogate_run(data_directory):
    assert gameopt.load_result(data_directory / "format-3/surrogate").uses_surrogate
    assert not gameopt.load_result(data_directory / "format-3/noisy").uses_surrogate
    result = replace(RESULT, notes=("Only real scores are reported.",))
    assert not decode_result(encode_result(result), Path()).uses_surrogate
