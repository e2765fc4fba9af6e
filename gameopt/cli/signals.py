"""SIGTERM and SIGHUP stop every command as Ctrl-C does, so a command only handles `KeyboardInterrupt`."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from types import FrameType

TERMINATION_SIGNALS = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
SIGNAL_EXIT_OFFSET = 128
INTERRUPTED_EXIT_STATUS = SIGNAL_EXIT_OFFSET + signal.SIGINT
DEBOUNCE_SECONDS = 5
"""`timeout` and a closing shell each deliver their signal twice. The duplicate must not interrupt the save."""


class _TerminationHandler:
    """Raise `KeyboardInterrupt` for a termination signal, and record the signal's number."""

    def __init__(self) -> None:
        self.signal_number: int | None = None
        self._received_at = -float("inf")
        self._terminal_descriptors = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]

    def __call__(self, signal_number: int, frame: FrameType | None) -> None:
        self._redirect_closed_terminal()
        if monotonic() < self._received_at + DEBOUNCE_SECONDS:
            return
        self.signal_number = signal_number
        self._received_at = monotonic()
        raise KeyboardInterrupt

    def _redirect_closed_terminal(self) -> None:
        """Discard output to a terminal that has hung up, because writing to it raises `OSError`."""
        for descriptor in self._terminal_descriptors:
            if not os.isatty(descriptor):
                with open(os.devnull, "wb") as null_device:
                    os.dup2(null_device.fileno(), descriptor)


@contextmanager
def handle_termination_signals() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on SIGTERM and SIGHUP, and replace exit status 130 with 128 + the signal's number.

    A signal that the parent process ignores, as `nohup` does with SIGHUP, stays ignored.
    """
    handler = _TerminationHandler()
    handled_signals = [
        signal_number for signal_number in TERMINATION_SIGNALS if signal.getsignal(signal_number) == signal.SIG_DFL
    ]
    for signal_number in handled_signals:
        signal.signal(signal_number, handler)
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(SIGNAL_EXIT_OFFSET + (handler.signal_number or signal.SIGINT)) from None
    except SystemExit as system_exit:
        if handler.signal_number and system_exit.code == INTERRUPTED_EXIT_STATUS:
            raise SystemExit(SIGNAL_EXIT_OFFSET + handler.signal_number) from None
        raise
    finally:
        for signal_number in handled_signals:
            signal.signal(signal_number, signal.SIG_DFL)
