"""Encodes a result as one NumPy archive: arrays, and a JSON document that refers to them by name.

The schemas below are the file format. Each lists `stored key=codec`, and `attributes` maps a stored key to the Python
attribute where the two differ, so renaming a class or a field changes no file.
"""

import io
import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypedDict

import numpy as np

from gameopt.core.errors import GameoptError
from gameopt.core.objectives import Objective
from gameopt.core.result import (
    Coevolution,
    History,
    ProblemRecord,
    Recommendation,
    Result,
    ScoredGenomes,
    Timeline,
    Trace,
    VerificationSample,
)
from gameopt.core.spaces import Space, create_space
from gameopt.core.typing import Array

from .migrations import migrate_result

FORMAT = 4
_DOCUMENT_MEMBER = "facts"
_JOURNAL_MEMBER = "journal"


class CorruptFileError(GameoptError):
    """A file of the store cannot be decoded."""


class _FieldsNode(TypedDict):
    fields: dict[str, object]


class _Codec(Protocol):
    def encode_value(self, value: Any, path: str, arrays: dict[str, Array]) -> object:
        """Return `value` as JSON data, and add its arrays to `arrays` under names that start with `path`."""

    def decode_node(self, node: Any, arrays: Mapping[str, Array]) -> object:
        """Invert `encode_value`."""


class _Scalar:
    def encode_value(self, value: object, path: str, arrays: dict[str, Array]) -> object:
        return value

    def decode_node(self, node: object, arrays: Mapping[str, Array]) -> object:
        return node


class _Json:
    def encode_value(self, value: object, path: str, arrays: dict[str, Array]) -> object:
        return {"data": value}

    def decode_node(self, node: dict[str, object], arrays: Mapping[str, Array]) -> object:
        return node["data"]


class _Array:
    def encode_value(self, value: Array, path: str, arrays: dict[str, Array]) -> object:
        arrays[path] = np.asarray(value)
        return {"array": path}

    def decode_node(self, node: dict[str, str], arrays: Mapping[str, Array]) -> Array:
        return arrays[node["array"]]


class _Space:
    def encode_value(self, value: Space, path: str, arrays: dict[str, Array]) -> object:
        return {"space": value.to_dict()}

    def decode_node(self, node: dict[str, Any], arrays: Mapping[str, Array]) -> Space:
        return create_space(node["space"])


class _Tuple:
    def __init__(self, item_codec: _Codec) -> None:
        self._item_codec = item_codec

    def encode_value(self, value: tuple[object, ...], path: str, arrays: dict[str, Array]) -> object:
        return [self._item_codec.encode_value(item, f"{path}.{index}", arrays) for index, item in enumerate(value)]

    def decode_node(self, node: list[object], arrays: Mapping[str, Array]) -> tuple[object, ...]:
        return tuple(self._item_codec.decode_node(item, arrays) for item in node)


class _Dictionary:
    """The codec for a dictionary with user-defined keys."""

    def __init__(self, item_codec: _Codec) -> None:
        self._item_codec = item_codec

    def encode_value(self, value: dict[str, object], path: str, arrays: dict[str, Array]) -> object:
        encoded_items = {}
        for index, (key, item) in enumerate(value.items()):
            # Any other key could collide with another member's name, or be invalid in a ZIP file.
            member_name = key if re.fullmatch(r"[A-Za-z_]{1,60}", key) else index
            encoded_items[key] = self._item_codec.encode_value(item, f"{path}.{member_name}", arrays)
        return {"fields": encoded_items}

    def decode_node(self, node: _FieldsNode, arrays: Mapping[str, Array]) -> dict[str, object]:
        return {key: self._item_codec.decode_node(item, arrays) for key, item in node["fields"].items()}


class _Record[Value]:
    """The codec for a dataclass. A key that an older file lacks takes the attribute's default."""

    def __init__(
        self, tag: str, factory: Callable[..., Value], attributes: dict[str, str] | None = None, /, **codecs: _Codec
    ) -> None:
        self._tag = tag
        self._factory = factory
        self._attributes = attributes or {}
        self.codecs = codecs

    def encode_value(self, value: object, path: str, arrays: dict[str, Array]) -> object:
        encoded_items = {}
        for key, codec in self.codecs.items():
            item = getattr(value, self._attributes.get(key, key))
            encoded_items[key] = None if item is None else codec.encode_value(item, f"{path}.{key}".lstrip("."), arrays)
        return {"record": self._tag, "fields": encoded_items}

    def decode_node(self, node: _FieldsNode, arrays: Mapping[str, Array]) -> Value:
        arguments = {
            self._attributes.get(key, key): None if item is None else self.codecs[key].decode_node(item, arrays)
            for key, item in node["fields"].items()
        }
        return self._factory(**arguments)


_SCALAR = _Scalar()
_JSON = _Json()
_ARRAY = _Array()
_TRACE = _Record("Trace", Trace, evaluations=_ARRAY, F=_ARRAY)
_TIMELINE = _Record("Timeline", Timeline, evaluations=_ARRAY, X=_ARRAY, weights=_ARRAY)
_PROBLEM = _Record(
    "ProblemRecord",
    ProblemRecord,
    name=_SCALAR,
    version=_SCALAR,
    options=_JSON,
    kind=_SCALAR,
    space=_Space(),
    objectives=_Tuple(_Record("Objective", Objective, name=_SCALAR, direction=_SCALAR, label=_SCALAR)),
    reference_point=_Tuple(_SCALAR),
    gene_labels=_Tuple(_SCALAR),
    origin=_SCALAR,
    noisy=_SCALAR,
    default_measure=_SCALAR,
)
_COEVOLUTION = _Record(
    "Coevolution",
    Coevolution,
    X=_ARRAY,
    F=_ARRAY,
    feasible=_ARRAY,
    snapshot_evaluations=_ARRAY,
    snapshot_X=_ARRAY,
    yardstick=_PROBLEM,
    yardstick_F=_ARRAY,
    recommendation=_Record("Recommendation", Recommendation, X=_ARRAY, F=_ARRAY, standard_errors=_ARRAY),
    champions=_TIMELINE,
    strategies=_TIMELINE,
)
_RESULT = _Record(
    "Result",
    Result,
    {"surrogate": "uses_surrogate", "verification": "verification_sample"},
    problem=_PROBLEM,
    optimizer=_SCALAR,
    optimizer_options=_JSON,
    seed=_SCALAR,
    budget=_SCALAR,
    evaluations=_SCALAR,
    matches=_SCALAR,
    seconds=_SCALAR,
    stop_reason=_SCALAR,
    X=_ARRAY,
    F=_ARRAY,
    first_F=_ARRAY,
    history=_Record("History", History, evaluations=_ARRAY, seconds=_ARRAY, best=_ARRAY, mean=_ARRAY),
    trace=_TRACE,
    standard_errors=_ARRAY,
    coevolution=_COEVOLUTION,
    notes=_Tuple(_SCALAR),
    versions=_JSON,
    measurements=_Dictionary(_ARRAY),
    checkpoints=_TRACE,
    inputs=_JSON,
    population=_Record("Scored", ScoredGenomes, X=_ARRAY, F=_ARRAY),
    initial=_Tuple(_ARRAY),
    surrogate=_SCALAR,
    run_key=_SCALAR,
    verification=_Record("VerificationSample", VerificationSample, genomes=_Tuple(_ARRAY), values=_Tuple(_ARRAY)),
)
_RESULT.codecs["by_role"] = _Dictionary(_RESULT)


def encode_result(result: Result, journal: bytes = b"") -> bytes:
    """Return the contents of a result file. A study embeds the run's `journal`, to extend the run later."""
    arrays: dict[str, Array] = {}
    document = json.dumps(_RESULT.encode_value(result, "", arrays)).encode()
    arrays[_DOCUMENT_MEMBER] = np.frombuffer(document, np.uint8)
    arrays[_JOURNAL_MEMBER] = np.frombuffer(journal, np.uint8)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def decode_result(data: bytes, path: Path) -> Result:
    """Decode a result file of any format. `path` names it in the `CorruptFileError` for invalid `data`."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            document = json.loads(arrays[_DOCUMENT_MEMBER].tobytes())
            migrate_result(document)
            return _RESULT.decode_node(document, arrays)
    except Exception:  # The ZIP layer, an array's header and the JSON each raise their own exceptions.
        raise CorruptFileError(f"{path} is damaged. `gameopt resume`, or the study's command, rebuilds it.") from None


def read_embedded_journal(path: Path) -> bytes:
    """Return the journal in a result file, or `b""` if the file is missing, is corrupt or has no journal."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return arrays[_JOURNAL_MEMBER].tobytes()
    except Exception:
        return b""
