"""Disable markup in names such as "cost in $ or US$", while ticks and the user's own labels may use mathtext."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.container import Container
from matplotlib.text import Text

if TYPE_CHECKING:
    from matplotlib.typing import RcKeyType


class _Markup(NamedTuple):
    """The markup settings of a label."""

    parse_math: bool
    usetex: bool


NO_MARKUP_SETTINGS: dict[RcKeyType, object] = {"text.parse_math": False, "text.usetex": False}
_NO_MARKUP = _Markup(parse_math=False, usetex=False)
_TEX_SPECIAL_CHARACTER = re.compile(r"[$%&#_{}^~\\<>|]|[^\x00-\x7f]")
_markup_by_artist: WeakKeyDictionary[Artist, _Markup] = WeakKeyDictionary()
"""The markup settings of each visited artist's label. They are `_NO_MARKUP` for the artists that gameopt drew."""


def _list_figure_artists(objects: list[object]) -> list[Artist]:
    """Return all artists in the figures of those `objects` that are axes, figures or `Picture` items."""
    figures = {figure for obj in objects if isinstance(figure := getattr(obj, "figure", None), Artist)}
    return [artist for figure in figures for artist in figure.findobj()]


def _set_markup(text: Text, markup: _Markup) -> None:
    text.set_parse_math(markup.parse_math)
    text.set_usetex(markup.usetex)


def _restrict_markup(markup: _Markup, content: str) -> _Markup:
    """Return `markup` without the settings that would change how `content` is rendered.

    The remaining settings stay enabled, for tick labels and for titles that the user sets later.
    """
    if r"\mathdefault" in content:
        return markup
    return _Markup(
        parse_math=markup.parse_math and "$" not in content,
        usetex=markup.usetex and not _TEX_SPECIAL_CHARACTER.search(content),
    )


@contextmanager
def use_literal_text(targets: list[object]) -> Iterator[list[object]]:
    """Disable markup in the text that the block writes to the figures of `targets`.

    Yield a list, to which the block appends the axes and figures that it creates.
    """
    user_markup = _Markup(mpl.rcParams["text.parse_math"], mpl.rcParams["text.usetex"])
    if user_markup == _NO_MARKUP:  # This is the case in a report, and inside another plotting function.
        yield []
        return
    existing_artists = _list_figure_artists(targets)
    previous_contents = {artist: artist.get_text() for artist in existing_artists if isinstance(artist, Text)}
    for artist in existing_artists:
        _markup_by_artist.setdefault(artist, user_markup)
    with mpl.rc_context(NO_MARKUP_SETTINGS):
        yield targets
    for artist in _list_figure_artists(targets):
        if isinstance(artist, Text):
            content = artist.get_text()
            if artist not in _markup_by_artist or content != previous_contents.get(artist, content):
                _set_markup(artist, _restrict_markup(user_markup, content))
        _markup_by_artist.setdefault(artist, _NO_MARKUP)


def restore_user_markup(legend_texts: Iterable[Text], handles: Iterable[Artist | Container]) -> None:
    """Restore the recorded markup settings of those `legend_texts` whose `handles` the user created."""
    for text, handle in zip(legend_texts, handles, strict=True):
        artists = handle.get_children() if isinstance(handle, Container) else [handle]
        if artists and (markup := _markup_by_artist.get(artists[0], _NO_MARKUP)) != _NO_MARKUP:
            _markup_by_artist[text] = markup
            _set_markup(text, markup)
