"""Time limits for analyses that scale worse than scoring. Estimates depend only on input sizes."""

from collections.abc import Callable, Sequence

from gameopt import GameoptError

REPORT_SECONDS = 10
"""The limit for each item of a report."""
REQUEST_SECONDS = 300
"""The limit for an analysis that a command or a call requests explicitly."""


class TimeEstimateError(GameoptError):
    """A computation was not started, because its estimated cost exceeds a limit. Reports show the message."""


def check_time_estimate(description: str, seconds: float, max_seconds: float) -> None:
    """Raise `TimeEstimateError` if `seconds` > `max_seconds`. `description` is the subject of the message."""
    if seconds > max_seconds:
        raise TimeEstimateError(
            f"{description} is not computed: for this field and match length it would take an estimated "
            f"{seconds:,.1f} s, and the limit is {max_seconds:,} s."
        )


def build_within_time_limit[Item, *Args](build: Callable[[*Args], Sequence[Item]], *args: *Args) -> list[Item | str]:
    """Return the report items `build(*args)`, or only the error message if it raises `TimeEstimateError`."""
    try:
        return [*build(*args)]
    except TimeEstimateError as error:
        return [str(error)]
