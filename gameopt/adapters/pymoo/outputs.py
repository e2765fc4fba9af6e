"""The outputs of a pymoo problem as bytes, so that a resumed run need not compute them again."""

import io

import numpy as np

from gameopt.core.typing import Array


def encode_outputs(outputs: Array) -> bytes | None:
    """Return `Evaluation.outputs` in NumPy's format, or None unless each key has numbers or text of one shape."""
    keys = outputs[0].keys()
    if not all(isinstance(key, str) and key for key in keys) or any(row.keys() != keys for row in outputs):
        return None
    columns = {}
    for key in keys:
        values = [row[key] for row in outputs]
        if not all(isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject for value in values):
            return None
        if len({(value.shape, value.dtype.kind) for value in values}) > 1:
            return None
        columns[key] = np.array(values)
    table = np.empty(len(outputs), [(key, column.dtype, column.shape[1:]) for key, column in columns.items()])
    for key, column in columns.items():
        table[key] = column
    buffer = io.BytesIO()
    np.save(buffer, table, allow_pickle=False)
    return buffer.getvalue()


def decode_outputs(encoded_outputs: bytes) -> Array:
    """Return the outputs that `encode_outputs` serialized to `encoded_outputs`."""
    table = np.load(io.BytesIO(encoded_outputs), allow_pickle=False, max_header_size=len(encoded_outputs))
    return np.fromiter((dict(zip(table.dtype.names, row, strict=True)) for row in table), object, len(table))
