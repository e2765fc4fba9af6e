"""The code that runs on a Dask worker. Each of its threads forwards a call to a dedicated `WorkerProcess`."""

import threading
import time
from typing import NamedTuple

from .worker_process import Reply, ReplyType, WorkerProcess

IDLE_TIMEOUT_SECONDS = 600
"""After this time, the next call closes the idle processes of a client that did not close its session."""


class _IdleProcess(NamedTuple):
    process: WorkerProcess
    session_id: str
    expiry_time: float


_lock = threading.Lock()
_idle_processes: list[_IdleProcess] = []
_busy_processes: dict[WorkerProcess, str] = {}


def _acquire_process(session_id: str) -> WorkerProcess:
    """Return a process dedicated to `session_id`, so that sessions share no modules or global state."""
    with _lock:
        reusable_entry = next((entry for entry in reversed(_idle_processes) if entry.session_id == session_id), None)
        if reusable_entry:
            _idle_processes.remove(reusable_entry)
        for entry in [entry for entry in _idle_processes if entry.expiry_time < time.monotonic()]:
            _idle_processes.remove(entry)
            entry.process.close()
        # Dask runs one task per core.
        process = reusable_entry.process if reusable_entry else WorkerProcess(thread_count=1)
        _busy_processes[process] = session_id
    return process


def forward_request(session_id: str, call_id: str, request: bytes) -> Reply:
    """Execute `request` in a child process, and put its messages in the Dask queue named `session_id`."""
    import distributed

    process = _acquire_process(session_id)
    is_reusable = False
    try:
        process.send_request(request)
        while (reply := process.receive_reply()).reply_type is ReplyType.MESSAGE:
            distributed.Queue(session_id).put((call_id, reply.payload))
        is_reusable = reply.reply_type is not ReplyType.CRASH
        return reply
    finally:
        with _lock:
            del _busy_processes[process]
            if is_reusable:
                _idle_processes.append(_IdleProcess(process, session_id, time.monotonic() + IDLE_TIMEOUT_SECONDS))
        if not is_reusable:
            process.close()


def close_session(session_id: str) -> None:
    """Terminate the processes of the session `session_id`, including those that are executing a call."""
    with _lock:
        for entry in [entry for entry in _idle_processes if entry.session_id == session_id]:
            _idle_processes.remove(entry)
            entry.process.close()
        for process, owner_id in _busy_processes.items():
            if owner_id == session_id:
                process.terminate()
