"""Recreates the problem of a stored result, for measurements that were not taken after the run."""

from gameopt.core.errors import GameoptError
from gameopt.core.problem import Problem
from gameopt.core.redaction import expand_home, redact_value
from gameopt.core.result import ProblemRecord

from .registry import PYMOO_PREFIX, get_problem, list_plugin_names
from .user_code import get_package_name


def find_installed_problem(record: ProblemRecord) -> Problem | None:
    """Return the installed plugin with the package, options and version of `record`, or None.

    Only entry points and pymoo's names are looked up, so a stored name never causes a file to be executed.
    """
    if record.name not in list_plugin_names("problem") and not record.name.startswith(PYMOO_PREFIX):
        return None
    try:
        problem = get_problem(record.name, **expand_home(record.options))
    except GameoptError:
        return None
    installed_record = ProblemRecord.from_problem(problem)
    has_same_package = get_package_name(record.origin) in ("", get_package_name(installed_record.origin))
    # An option that was added after the run cannot change the scores of the same version.
    has_same_options = redact_value(record.options).items() <= installed_record.options.items()
    return problem if has_same_package and has_same_options and installed_record.version == record.version else None
