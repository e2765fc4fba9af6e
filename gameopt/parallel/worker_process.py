"""A child process that executes one call at a time.

A game may use anything that is global to its process: the working directory, `sys.modules`, the random generators, or
attributes of its problem object. So concurrent calls never share a process, on a Dask worker either.
"""

import io
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from multiprocessing import current_process
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import NamedTuple

import cloudpickle

POLL_SECONDS = 1
_THREAD_LIMIT_VARIABLES = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_start_lock = threading.Lock()


class ReplyType(Enum):
    """The type of a reply's payload. Every type except `MESSAGE` ends the call."""

    MESSAGE = auto()
    RESULT = auto()
    EXCEPTION = auto()
    CRASH = auto()


class Reply(NamedTuple):
    """Output of a call. A result or an exception is pickled, and a message is passed unchanged."""

    reply_type: ReplyType
    payload: bytes = b""


def serialize_request(function: Callable[..., object], arguments: tuple[object, ...], sends_messages: bool) -> bytes:
    """Pickle `function` and `arguments`. If `sends_messages`, the worker appends a `send(bytes)` argument."""
    return cloudpickle.dumps((function, arguments, sends_messages))


def _serialize_exception(error: BaseException) -> bytes:
    try:
        cloudpickle.loads(payload := cloudpickle.dumps(error))
    except Exception:  # It holds an unpicklable value, or its constructor requires other arguments.
        return cloudpickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))
    return payload


def _execute_request(request: bytes, connection: Connection) -> Reply:
    def send_message(message: bytes) -> None:
        connection.send(Reply(ReplyType.MESSAGE, message))

    try:
        function, arguments, sends_messages = cloudpickle.loads(request)
        result = function(*arguments, send_message) if sends_messages else function(*arguments)
        return Reply(ReplyType.RESULT, cloudpickle.dumps(result))
    except BaseException as error:
        return Reply(ReplyType.EXCEPTION, _serialize_exception(error))


def _receive_requests(connection: Connection, requests: SimpleQueue[bytes]) -> None:
    """Enqueue data from `connection` in `requests`. Exit the process when it closes, even during a call."""
    with suppress(EOFError, OSError):
        while True:
            requests.put(connection.recv_bytes())
    os._exit(0)


def _run_request_loop(request_connection: Connection, reply_connection: Connection, stdout_errors: str | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    current_process().daemon = False  # A game may start processes.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=stdout_errors, line_buffering=True)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive_requests, args=(request_connection, requests), daemon=True).start()
    with suppress(BrokenPipeError):
        while True:
            reply_connection.send(_execute_request(requests.get(), reply_connection))


class WorkerProcess:
    """The parent's handle of a child process, in which numba and BLAS use `thread_count` threads."""

    def __init__(self, thread_count: int) -> None:
        from loky.backend import get_context

        context = get_context("loky")  # Unlike spawn, it does not run the user's script again.
        request_reader, self._request_writer = context.Pipe(duplex=False)
        self.connection, reply_writer = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_run_request_loop,
            args=(request_reader, reply_writer, getattr(sys.stdout, "errors", None)),
            daemon=True,
            env=dict.fromkeys(_THREAD_LIMIT_VARIABLES, str(thread_count)),
        )
        with _start_lock:
            # A daemonic process, such as a Dask worker, may have no children. This child exits with its parent.
            parent = current_process()
            was_daemon = parent.daemon
            parent.daemon = False
            try:
                self._process.start()
            finally:
                parent.daemon = was_daemon
        request_reader.close()
        reply_writer.close()

    def send_request(self, request: bytes) -> None:
        """Send `request` to the process. If it has exited, `receive_reply` reports the crash."""
        with suppress(OSError):
            self._request_writer.send_bytes(request)

    def is_alive(self) -> bool:
        """Return whether the process is running."""
        return bool(self._process.is_alive())

    def receive_reply(self) -> Reply:
        """Wait for the next reply to the current call."""
        with suppress(EOFError, OSError):
            # There is no end of file after a crash if a child of the process has inherited the pipe.
            while not self.connection.poll(POLL_SECONDS):
                if not self.is_alive() and not self.connection.poll():
                    return Reply(ReplyType.CRASH)
            return self.connection.recv()
        return Reply(ReplyType.CRASH)

    def terminate(self) -> None:
        """Send SIGTERM without waiting. Any thread may call this."""
        self._process.terminate()

    def close(self) -> None:
        """Kill the process and its descendants."""
        from loky.backend.utils import kill_process_tree

        if self.is_alive():
            kill_process_tree(self._process)
        self._request_writer.close()
        self.connection.close()
