"""The file format of a journal, which records the scores of a run in progress.

A journal is a sequence of frames, each with a length and a checksum, so an incomplete last frame is detected and
dropped. A frame holds consecutive entries, and supersedes all earlier entries from its start index on.
"""

import io
import json
import struct
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gameopt.core.errors import GameoptError
from gameopt.core.evaluation import Evaluation
from gameopt.core.typing import Array

from .migrations import migrate_journal_frame

_HEADER = struct.Struct("<QI")
_EVALUATION_KEYS = {"F": "scores", "violation": "violation", "usage": "gene_usage", "by_opponent": "opponent_scores"}
"""The field of `Evaluation` for each stored key."""


class JournalEntry(NamedTuple):
    """The record of one batch."""

    checksum: int
    """The CRC-32 of the batch's genomes."""
    evaluation: Evaluation
    seconds: float
    """The run's elapsed time at the end of the batch."""
    omits_details: bool
    """Whether gene usage and opponent scores were computed, but were too large to store."""
    used_rng: bool
    """Whether scoring had drawn random numbers by the end of the batch."""
    encoded_outputs: bytes = b""
    """The other outputs of a pymoo problem, if the optimizer reads them and they can be stored."""


class JournalContents(NamedTuple):
    """A decoded journal."""

    entries: Sequence[JournalEntry] = ()
    inputs: Mapping[str, str] = {}
    """The hash of each file that the game had read."""


class JournalWriteError(GameoptError):
    """The journal cannot be written. It is an I/O error, not a failure of the run."""


def split_frames(data: bytes) -> list[bytes]:
    """Return the payloads of the intact frames at the start of `data`."""
    frames = []
    offset = 0
    while offset + _HEADER.size <= len(data):
        payload_size, checksum = _HEADER.unpack_from(data, offset)
        payload = data[offset + _HEADER.size : offset + _HEADER.size + payload_size]
        if not payload_size or len(payload) < payload_size or zlib.crc32(payload) != checksum:
            break
        frames.append(payload)
        offset += _HEADER.size + payload_size
    return frames


def join_frames(frames: Sequence[bytes]) -> bytes:
    """Invert `split_frames`."""
    return b"".join(_HEADER.pack(len(payload), zlib.crc32(payload)) + payload for payload in frames)


def read_journal(path: Path) -> tuple[bytes, ...]:
    """Return the intact frames of the journal at `path`, and truncate any incomplete frame after them."""
    if not path.exists():
        return ()
    with path.open("r+b") as file:
        frames = split_frames(file.read())
        file.truncate(sum(_HEADER.size + len(frame) for frame in frames))
    return tuple(frames)


def append_frame(path: Path, payload: bytes) -> None:
    """Append `payload` as one frame to the journal at `path`."""
    try:
        with path.open("ab") as file:
            file.write(join_frames([payload]))
    except OSError as error:
        raise JournalWriteError(f"Cannot write {path}: {error.strerror}.") from None


def encode_frame(start_index: int, entries: Sequence[JournalEntry], inputs: Mapping[str, str]) -> bytes:
    """Return the payload of a frame whose first entry has the index `start_index` in the run."""
    arrays: dict[str, ArrayLike] = {
        "start": start_index,
        "checksums": [entry.checksum for entry in entries],
        "seconds": [entry.seconds for entry in entries],
        "lacks_usage": [entry.omits_details for entry in entries],
        "used_rng": [entry.used_rng for entry in entries],
        "inputs": json.dumps(inputs),
        "outputs": np.frombuffer(b"".join(entry.encoded_outputs for entry in entries), np.uint8),
        "outputs_rows": [len(entry.encoded_outputs) for entry in entries],
    }
    for key, attribute_name in _EVALUATION_KEYS.items():
        batches = [getattr(entry.evaluation, attribute_name) for entry in entries]
        if key == "by_opponent":  # One row per genome and opponent, since a surrogate may have fewer opponents.
            batches = [None if batch is None else batch.reshape(-1, batch.shape[-1]) for batch in batches]
        arrays[f"{key}_rows"] = [0 if batch is None else len(batch) for batch in batches]
        arrays[key] = np.concatenate([batch for batch in batches if batch is not None] or [[]])
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def read_start_index(frame: bytes) -> int:
    """Return the index in the run of the frame's first entry."""
    with np.load(io.BytesIO(frame), allow_pickle=False) as archive:
        return int(archive["start"])


def _decode_entries(arrays: Mapping[str, Array]) -> list[JournalEntry]:
    def split_by_entry(key: str) -> list[Array]:
        return np.split(arrays[key], np.cumsum(arrays[f"{key}_rows"])[:-1])

    batches_by_attribute = {attribute_name: split_by_entry(key) for key, attribute_name in _EVALUATION_KEYS.items()}
    outputs = split_by_entry("outputs")
    entries = []
    for index, checksum in enumerate(arrays["checksums"].tolist()):
        attributes = {
            attribute_name: values[index]
            for attribute_name, values in batches_by_attribute.items()
            if len(values[index])
        }
        if "opponent_scores" in attributes:
            row_count, objective_count = attributes["scores"].shape
            attributes["opponent_scores"] = attributes["opponent_scores"].reshape(row_count, -1, objective_count)
        seconds = float(arrays["seconds"][index])
        omits_details = bool(arrays["lacks_usage"][index])
        used_rng = bool(arrays["used_rng"][index])
        entries.append(
            JournalEntry(checksum, Evaluation(**attributes), seconds, omits_details, used_rng, outputs[index].tobytes())
        )
    return entries


def decode_journal(frames: Sequence[bytes], gene_count: int) -> JournalContents:
    """Return the entries that `frames` hold for a problem with `gene_count` genes."""
    entries: list[JournalEntry] = []
    inputs: dict[str, str] = {}
    for frame in frames:
        with np.load(io.BytesIO(frame), allow_pickle=False) as archive:
            arrays = migrate_journal_frame(dict(archive), gene_count)
        if arrays is None or (start_index := int(arrays["start"])) > len(entries):
            continue
        entries[start_index:] = _decode_entries(arrays)
        inputs = (inputs if start_index else {}) | json.loads(arrays["inputs"].item())
    return JournalContents(entries, inputs)
