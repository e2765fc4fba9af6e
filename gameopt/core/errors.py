"""The exception for invalid input, and validators that create it."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Real
from typing import cast

MAX_LISTED_NAMES = 30
"""The maximum number of valid names that an error message lists."""


class GameoptError(ValueError):
    """Invalid input. The message names the cause, and the command line prints it without a traceback."""


def unknown_name(what: str, name: object, known: Iterable[str]) -> GameoptError:
    """Create the error for a `name` that is not in `known`.

    Args:
        what: The category of the name, such as "opponent".
        name: The user's input.
        known: The valid names.

    Returns:
        An error that suggests the closest valid name, or else lists the valid names.
    """
    names_by_lowercase = {known_name.lower(): known_name for known_name in known}
    close_matches = get_close_matches(str(name).lower(), names_by_lowercase, n=1)
    if close_matches:
        hint = f"Did you mean {names_by_lowercase[close_matches[0]]!r}?"
    elif names_by_lowercase:
        names = list(names_by_lowercase.values())
        hint = f"Choose from: {', '.join(names[:MAX_LISTED_NAMES])}{', …' if len(names) > MAX_LISTED_NAMES else '.'}"
    else:
        hint = "There are none."
    return GameoptError(f"Unknown {what} {name!r}. {hint}")


def whole_number(value: object, what: str, low: int, high: int) -> int:
    """Validate that `value` is an integer from `low` to `high`.

    Args:
        value: The user's input. A float without a fractional part is accepted, and a bool is not.
        what: The parameter's name in the error message.
        low: The minimum, inclusive.
        high: The maximum, inclusive.

    Returns:
        `value` as an int.

    Raises:
        GameoptError: If `value` is not an integer in that range.
    """
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    number = cast(float, value)
    if not is_number or not low <= number <= high or number % 1:
        raise GameoptError(f"The {what} must be an integer from {low} to {high:,}, not {value!r}.")
    return int(number)
