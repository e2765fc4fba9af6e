"""The command-line interface. Each command imports its dependencies when it runs, so that --help is fast."""

import atexit
import gc
import io
import os
import sys

from gameopt.core.errors import GameoptError
from gameopt.plugins.file_loader import format_exception_summary

from .signals import handle_termination_signals

GC_THRESHOLD = 50_000
"""Allocations between garbage collections. numba and matplotlib allocate millions of long-lived objects."""


def _escape_unencodable_output() -> None:
    """Print an escape sequence for a character that the stream's encoding, such as cp1252 or ASCII, lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def main() -> None:
    """Run the command in `sys.argv`, and exit with a short message on an error."""
    _escape_unencodable_output()
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # Skips the final collection of those objects.
    from .app import build_app

    try:
        with handle_termination_signals():
            build_app(sys.argv[1:])(prog_name="gameopt")
    except (GameoptError, OSError, MemoryError) as error:
        sys.exit(f"Error: {str(error) or 'out of memory.'}")
    except Exception as error:
        if os.environ.get("GAMEOPT_TRACEBACK"):
            raise
        sys.exit(f"Error: {format_exception_summary(error)}\nSet GAMEOPT_TRACEBACK=1 to see the traceback.")
