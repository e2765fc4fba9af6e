"""A progress bar on standard error, shown only in a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[..., object] | None]:
    """Show a progress bar on standard error for the duration of a `with` block.

    Args:
        label: The text before the bar.
        total: The total number of steps, or None if it is unknown.

    Returns:
        A context manager. Its value is a function that takes the number of completed steps, or None if standard error
        is not a terminal.
    """
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)

        def update_progress(completed: float, total: float | None = None, label: str = label) -> None:
            bar.update(task, completed=completed, total=total, description=label)

        yield update_progress
