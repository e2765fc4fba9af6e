"""JSON hooks for the stored sections of game-parts.json. The string keys in this module are the file format."""

from base64 import b64decode, b64encode
from typing import Any

from .items import RenderedFigure, Section
from .tables import Shown, Table


def encode_object(value: object) -> dict[str, object]:
    """Return `value` as a JSON object whose only key is its type tag. This is the `default` of `json.dumps`."""
    match value:
        case bytes():
            return {"bytes": b64encode(value).decode()}
        case Section(key, title, items):
            return {"Section": {"key": key, "title": title, "parts": items}}
        case Table(caption, header, rows, name, is_collapsed):
            return {"Table": {"caption": caption, "header": header, "rows": rows, "name": name, "folded": is_collapsed}}
        case Shown(number, text):
            return {"Shown": {"value": number, "text": text}}
        case RenderedFigure(name, caption, width, png, pdf):
            return {"Drawing": {"name": name, "caption": caption, "width": width, "png": png, "pdf": pdf}}
    raise TypeError(f"value must be bytes, Section, Table, Shown or RenderedFigure, got type {type(value).__name__}.")


def decode_object(record: dict[str, Any]) -> object:
    """Invert `encode_object`, or return an untagged `record` unchanged. This is the `object_hook` of `json.loads`."""
    match record:
        case {"bytes": text}:
            return b64decode(text)
        case {"Section": attributes}:
            return Section(attributes["key"], attributes["title"], attributes["parts"])
        case {"Table": attributes}:
            return Table(
                attributes["caption"],
                attributes["header"],
                attributes["rows"],
                attributes["name"],
                attributes["folded"],
            )
        case {"Shown": attributes}:
            return Shown(attributes["value"], attributes["text"])
        case {"Drawing": attributes}:
            return RenderedFigure(
                attributes["name"], attributes["caption"], attributes["width"], attributes["png"], attributes["pdf"]
            )
    return record
