"""Executes calls in this process, in worker processes, or on a Dask cluster, with one crash policy."""

import os
import time
import uuid
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from multiprocessing.connection import wait
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Self, override

import cloudpickle

from gameopt.core.errors import GameoptError, whole_number

from .worker_process import POLL_SECONDS, Reply, ReplyType, WorkerProcess, serialize_request

if TYPE_CHECKING:
    from distributed import Client, Future, Queue

MAX_WORKERS = 1024
QUEUED_CALLS_PER_DASK_THREAD = 4
CONNECT_TIMEOUT_SECONDS = 15
FIRST_WORKER_TIMEOUT_SECONDS = 3600
"""A batch system can be slow to start a worker."""
REPLACEMENT_WORKER_TIMEOUT_SECONDS = 45


@dataclass(frozen=True, eq=False)
class Call[Result]:
    """`function(*arguments)`, to be executed by any worker."""

    function: Callable[..., Result]
    arguments: tuple[object, ...]
    on_message: Callable[[bytes], None] | None = None
    """If set, `function` receives a last argument `send`, whose messages go to this callback in the caller."""
    get_retry_arguments: Callable[[], tuple[object, ...]] | None = None
    """Returns the arguments for the attempt after a crash, if they differ."""


class WorkerCrash:
    """The result of a call whose process crashed in both attempts."""


class Executor(ABC):
    """Executes calls. `execute` is not reentrant, and workers are started or connected lazily."""

    @abstractmethod
    def get_worker_count(self) -> int:
        """Return the number of calls that run concurrently."""

    @abstractmethod
    def execute[Result](self, calls: Iterable[Call[Result]]) -> Iterator[tuple[Call[Result], Result | WorkerCrash]]:
        """Yield each call with its result, in order of completion. Consume `calls` lazily.

        An exception from a call propagates. Close the executor after that, or after abandoning the iterator.
        """

    def execute_all[Result](self, calls: Iterable[Call[Result]]) -> list[Result | WorkerCrash]:
        """Return the results in the order of `calls`."""
        ordered_calls = list(calls)
        results = dict(self.execute(ordered_calls))
        return [results[call] for call in ordered_calls]

    def close(self) -> None:  # noqa: B027
        """Stop the workers, and any call in progress."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()


class SerialExecutor(Executor):
    """Executes calls in this process, without crash isolation."""

    @override
    def get_worker_count(self) -> int:
        return 1

    @override
    def execute[Result](self, calls: Iterable[Call[Result]]) -> Iterator[tuple[Call[Result], Result | WorkerCrash]]:
        for call in calls:
            yield call, call.function(*call.arguments, *filter(None, [call.on_message]))


class _RemoteExecutor(Executor):
    """The crash policy: a call whose process crashes is retried once, because the cause may have been external."""

    @abstractmethod
    def _get_capacity(self) -> int:
        """Return the maximum number of calls that are submitted and unfinished."""

    @abstractmethod
    def _submit_request(self, call_id: str, request: bytes, sends_messages: bool) -> None:
        """Submit `request` asynchronously under `call_id`."""

    @abstractmethod
    def _receive_replies(self) -> list[tuple[str, Reply]]:
        """Wait up to `POLL_SECONDS`, and return replies with their call ids. A call's messages precede its result."""

    @override
    def execute[Result](self, calls: Iterable[Call[Result]]) -> Iterator[tuple[Call[Result], Result | WorkerCrash]]:
        pending_calls = iter(calls)
        running_calls: dict[str, Call[Result]] = {}
        retried_calls: set[Call[Result]] = set()
        finished_calls: deque[tuple[Call[Result], Reply]] = deque()

        def submit_call(call: Call[Result], arguments: tuple[object, ...]) -> None:
            call_id = uuid.uuid4().hex
            sends_messages = call.on_message is not None
            self._submit_request(call_id, serialize_request(call.function, arguments, sends_messages), sends_messages)
            running_calls[call_id] = call

        while True:
            # Submit before yielding, so that the workers are busy while the caller handles a result.
            while not running_calls or len(running_calls) < self._get_capacity():
                if (call := next(pending_calls, None)) is None:
                    break
                submit_call(call, call.arguments)
            while finished_calls:
                call, reply = finished_calls.popleft()
                if reply.reply_type is ReplyType.EXCEPTION:
                    raise cloudpickle.loads(reply.payload)
                yield call, WorkerCrash() if reply.reply_type is ReplyType.CRASH else cloudpickle.loads(reply.payload)
            if not running_calls:
                return
            for call_id, reply in self._receive_replies():
                if (call := running_calls.get(call_id)) is None:  # A lost Dask worker's message can arrive late.
                    continue
                if reply.reply_type is ReplyType.MESSAGE and call.on_message:
                    call.on_message(reply.payload)
                    continue
                del running_calls[call_id]
                if reply.reply_type is ReplyType.CRASH and call not in retried_calls:
                    retried_calls.add(call)
                    submit_call(call, call.get_retry_arguments() if call.get_retry_arguments else call.arguments)
                else:
                    finished_calls.append((call, reply))


class ProcessExecutor(_RemoteExecutor):
    """Executes calls in up to `worker_count` child processes, which divide the cores among their threads."""

    def __init__(self, worker_count: int) -> None:
        self._worker_count = worker_count
        max_thread_count = int(os.environ.get("NUMBA_NUM_THREADS") or MAX_WORKERS)
        self._thread_count = max(1, min(get_cpu_count() // worker_count, max_thread_count))
        self._idle_processes: list[WorkerProcess] = []
        self._busy_processes: dict[WorkerProcess, str] = {}

    @override
    def get_worker_count(self) -> int:
        return self._worker_count

    @override
    def _get_capacity(self) -> int:
        return self._worker_count

    @override
    def _submit_request(self, call_id: str, request: bytes, sends_messages: bool) -> None:
        process = self._idle_processes.pop() if self._idle_processes else WorkerProcess(self._thread_count)
        self._busy_processes[process] = call_id
        process.send_request(request)

    @override
    def _receive_replies(self) -> list[tuple[str, Reply]]:
        readable_connections = wait([process.connection for process in self._busy_processes], POLL_SECONDS)
        replies = []
        for process, call_id in list(self._busy_processes.items()):
            if process.connection not in readable_connections and process.is_alive():
                continue
            reply = process.receive_reply()
            replies.append((call_id, reply))
            if reply.reply_type is ReplyType.MESSAGE:
                continue
            del self._busy_processes[process]
            if reply.reply_type is ReplyType.CRASH:
                process.close()
            else:
                self._idle_processes.append(process)
        return replies

    @override
    def close(self) -> None:
        for process in (*self._busy_processes, *self._idle_processes):
            process.close()
        self._busy_processes.clear()
        self._idle_processes.clear()


def _create_dask_task(expected_version: str) -> Callable[[str, str, bytes], Reply | str]:
    """Return a task closure, pickled by value so that it can report a worker without `expected_version` of gameopt."""

    def execute_request(session_id: str, call_id: str, request: bytes) -> Reply | str:
        from importlib import import_module, metadata

        try:
            worker_version = metadata.version("gameopt")
        except metadata.PackageNotFoundError:
            return "no gameopt"
        if worker_version != expected_version:
            return f"gameopt {worker_version}"
        return import_module("gameopt.parallel.dask_worker").forward_request(session_id, call_id, request)

    return execute_request


class DaskExecutor(_RemoteExecutor):
    """Executes calls on the cluster whose scheduler is at `address`. It needs no shared file system."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._version = version("gameopt")
        self._session_id = f"gameopt-{uuid.uuid4().hex}"
        self._client: Client | None = None
        self._messages: Queue | None = None
        self._futures: dict[str, Future] = {}
        self._finished_call_ids: SimpleQueue[str] = SimpleQueue()
        self._thread_count = 0
        self._next_refresh_time = 0.0

    def _get_client(self) -> Client:
        if self._client is None:
            try:
                import distributed
            except ImportError:
                message = (
                    f"A scheduler needs the cluster extra. To use scheduler={self._address!r}, "
                    'run in the clone: pip install ".[cluster]"'
                )
                raise GameoptError(message) from None
            try:
                self._client = distributed.Client(self._address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise GameoptError(f"Cannot reach a Dask scheduler at {self._address}: {error}") from None
        return self._client

    def _create_cluster_error(self, cause: object) -> GameoptError:
        return GameoptError(f"The Dask cluster at {self._address} failed: {cause}. Completed work is saved.")

    @contextmanager
    def _translate_cluster_errors(self) -> Iterator[None]:
        try:
            yield
        except GameoptError:
            raise
        except Exception as error:  # Dask raises plain `Exception` for a closed client.
            raise self._create_cluster_error(f"{type(error).__name__}: {error}") from error

    @override
    def get_worker_count(self) -> int:
        """Return the number of threads in the cluster. Wait for a worker if there is none."""
        if time.monotonic() >= self._next_refresh_time:
            client = self._get_client()
            timeout_seconds = REPLACEMENT_WORKER_TIMEOUT_SECONDS if self._thread_count else FIRST_WORKER_TIMEOUT_SECONDS
            with self._translate_cluster_errors():
                try:
                    client.wait_for_workers(1, timeout=timeout_seconds)
                except TimeoutError:
                    raise self._create_cluster_error(f"it has had no worker for {timeout_seconds} s") from None
                self._thread_count = max(1, sum(client.nthreads().values()))
            self._next_refresh_time = time.monotonic() + POLL_SECONDS
        return self._thread_count

    @override
    def _get_capacity(self) -> int:
        return QUEUED_CALLS_PER_DASK_THREAD * self.get_worker_count()

    @override
    def _submit_request(self, call_id: str, request: bytes, sends_messages: bool) -> None:
        client = self._get_client()
        task = _create_dask_task(self._version)
        with self._translate_cluster_errors():
            if sends_messages and self._messages is None:
                from distributed import Queue

                self._messages = Queue(self._session_id, client=client)
            future = client.submit(task, self._session_id, call_id, request, key=f"gameopt-{call_id}")
        self._futures[call_id] = future
        future.add_done_callback(lambda _: self._finished_call_ids.put(call_id))

    def _get_final_reply(self, future: Future) -> Reply:
        from distributed import KilledWorker

        if future.cancelled():
            raise self._create_cluster_error("the connection to the scheduler was lost")
        try:
            reply: Reply | str = future.result()
        except KilledWorker:
            return Reply(ReplyType.CRASH)
        if isinstance(reply, str):
            raise GameoptError(f"A Dask worker has {reply}, but the client has gameopt {self._version}.")
        return reply

    @override
    def _receive_replies(self) -> list[tuple[str, Reply]]:
        call_ids = []
        with suppress(Empty):
            call_ids.append(self._finished_call_ids.get(timeout=POLL_SECONDS))
            while True:
                call_ids.append(self._finished_call_ids.get_nowait())
        self.get_worker_count()
        with self._translate_cluster_errors():
            messages = [] if self._messages is None else self._messages.get(batch=True)
            return [
                *((call_id, Reply(ReplyType.MESSAGE, message)) for call_id, message in messages),
                *((call_id, self._get_final_reply(self._futures.pop(call_id))) for call_id in call_ids),
            ]

    @override
    def close(self) -> None:
        if self._client is None:
            return
        from .dask_worker import close_session

        if self._client.status == "running":
            with suppress(Exception):  # If the cluster is unreachable, the processes expire by themselves.
                self._client.cancel(list(self._futures.values()))
                self._client.run(close_session, self._session_id, on_error="ignore")
        self._client.close()
        self._client = None


def get_cpu_count() -> int:
    """Return the number of usable cores, within the limits of a container."""
    import loky

    return int(loky.cpu_count())


def validate_worker_count(workers: int | None, scheduler: str | None) -> int | None:
    """Return `workers`. Raise `GameoptError` if it is out of range, or if `scheduler` is also set."""
    if workers is not None and scheduler is not None:
        raise GameoptError(f"Pass either workers or a scheduler, but got {workers=} and {scheduler=}.")
    return None if workers is None else whole_number(workers, "number of workers", 1, MAX_WORKERS)
