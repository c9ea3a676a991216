"""Runs a job's tasks in this process or on local workers, and gives the results in order.

A library's pool would leave its workers running after `kill -9`, as tests/factory/test_pools.py
shows, and cannot tell a slow task from one that hangs.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe, wait
from time import monotonic
from typing import Any, Generic, TypeVar

from framegate.factory.interrupts import sure_to_interrupt
from framegate.gate.errors import FramegateError, InputError, UnfinishedError

ATTEMPTS = 3
STALL_S = 60.0
MAX_WORKERS = 1024
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}

_AHEAD = 4  # tasks for each worker that may be begun before the oldest one ends
_BEAT_S = 0.2

Outcome = TypeVar("Outcome")
Job = Callable[[range, Callable[[int], None]], Outcome]  # given frames, and where to report them
Advance = Callable[[int], None]  # told how many more frames are done; a lost attempt takes back

_log = logging.getLogger("framegate")


def core_count() -> int:
    """Those that this process may use, which a batch system or `taskset` can narrow."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"--workers must be from 1 to {MAX_WORKERS}, not {workers}")


def in_process(
    job: Job[Outcome], spans: Iterable[range], advance: Advance
) -> Generator[Outcome, None, None]:
    for span in spans:
        with sure_to_interrupt():  # or it could pass for a clause's failure
            outcome = job(span, advance)
        yield outcome


@dataclass(eq=False)
class Task(Generic[Outcome]):
    """Some frames on their way through a worker."""

    span: range
    losses: int = 0
    done: int = 0  # frames, in this attempt
    silence_s: float = 0
    outcome: list[Outcome] = field(default_factory=list)  # empty until it ends

    def heard(self, done: int, advance: Advance) -> None:
        advance(done - self.done)
        self.done, self.silence_s = done, 0

    def stalled(self, waited_s: float, stall_s: float) -> bool:
        """Each attempt may be silent twice as long. Time while the driver slept does not count."""
        self.silence_s += min(waited_s, 1)
        return self.silence_s > stall_s * (1 << self.losses)

    def lost(self, how: str, advance: Advance) -> None:
        """Note that its worker is gone, and give up if that keeps happening."""
        self.losses += 1
        self.heard(0, advance)
        frames = f"frames {self.span.start} to {self.span.stop - 1}"
        if self.losses == ATTEMPTS:
            raise UnfinishedError(
                f"{frames} lost their worker {ATTEMPTS} times; the last one {how}. Run the same "
                "command to resume"
            )
        _log.warning("The worker on %s %s; trying again.", frames, how)


def throttled(send: Callable[[int], object], every_s: float) -> Callable[[int], None]:
    """A beat that sends the count of frames so far, now and then."""
    done, due = 0, 0.0

    def beat(frames: int) -> None:
        nonlocal done, due
        done += frames
        if (now := monotonic()) >= due:
            due = now + every_s
            send(done)

    return beat


class _Worker:
    """A fresh interpreter: a fork would share the driver's lock, threads and GL contexts."""

    def __init__(self, job: bytes) -> None:
        self.connection, theirs = Pipe()
        self.task: Task[Any] | None = None
        path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)  # noqa: PTH100
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what a plug-in prints is no result
                env=ONE_THREAD | os.environ | {"PYTHONPATH": path},
                start_new_session=True,  # Ctrl-C is for the driver, which then ends its workers
            )
        self._unsent = [job]

    def give(self, task: Task[Any]) -> None:
        self.task = task
        messages, self._unsent = [*self._unsent, pickle.dumps(task.span)], []
        # In a thread, since a large job fills the pipe of a worker that is not reading yet.
        threading.Thread(target=self._send, args=(messages,), daemon=True).start()

    def _send(self, messages: list[bytes]) -> None:
        with suppress(OSError):  # it is dead, as the driver will find
            for message in messages:
                self.connection.send_bytes(message)

    def end(self) -> str:
        """Kill it with any process that its plug-in started, and say how it ended."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        status = self.process.wait()
        self.connection.close()
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"


def on_local_workers(
    job: Job[Outcome], spans: Iterable[range], advance: Advance, count: int, stall_s: float
) -> Generator[Outcome, None, None]:
    """A task whose worker dies or hangs goes to a new one. A task that raises is not retried."""
    pickled, fresh = pickle.dumps(job), iter(spans)
    workers: list[_Worker] = []
    begun: deque[Task[Outcome]] = deque()
    try:
        while True:
            for task in _to_give(begun, fresh, workers, count):
                if not any(worker.task is None for worker in workers):
                    workers.append(_Worker(pickled))
                next(worker for worker in workers if worker.task is None).give(task)
            if not begun:
                return
            if begun[0].outcome:
                yield raise_if_error(begun.popleft().outcome[0])
            else:
                _listen(workers, advance, stall_s)
    finally:
        for worker in workers:
            worker.end()


def _to_give(
    begun: deque[Task[Outcome]], fresh: Iterator[range], workers: list[_Worker], count: int
) -> list[Task[Outcome]]:
    """As many tasks as there are free places: first those that lost their worker, then new ones."""
    running = [worker.task for worker in workers if worker.task]
    tasks = [task for task in begun if not task.outcome and task not in running]
    while len(running) + len(tasks) < count and len(begun) < _AHEAD * count:
        if (span := next(fresh, None)) is None:
            break
        begun.append(Task(span))
        tasks.append(begun[-1])
    return tasks


def _listen(workers: list[_Worker], advance: Advance, stall_s: float) -> None:
    started = monotonic()
    ready = wait([worker.connection for worker in workers], _BEAT_S)
    waited_s = monotonic() - started
    for worker in list(workers):
        task, how = worker.task, None
        if worker.connection in ready:
            try:
                message = worker.connection.recv()
            except (EOFError, OSError):
                how = worker.end()
            else:
                assert task is not None
                task.heard(message if isinstance(message, int) else len(task.span), advance)
                if not isinstance(message, int):
                    task.outcome, worker.task = [message], None
        elif task and task.stalled(waited_s, stall_s):
            worker.end()
            how = f"was silent for {task.silence_s:.0f} s (see --stall-seconds)"
        if how:
            workers.remove(worker)
            if task:
                task.lost(how, advance)


def raise_if_error(outcome: Outcome) -> Outcome:
    """An error is raised in its task's turn, so that the batches before it are still released."""
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def attempt(job: Job[Outcome], span: range, beat: Advance) -> Outcome | Exception:
    """A task's outcome, or an error that the driver can show."""
    try:
        return job(span, beat)
    except (FramegateError, OSError) as error:
        return error
    except Exception:
        return UnfinishedError(f"a worker failed:\n{traceback.format_exc()}")


def _serve(connection: Connection) -> None:
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def receive() -> None:
        try:
            while True:
                inbox.put(connection.recv_bytes())
        finally:
            os._exit(0)  # the driver is gone, however it went

    os.set_inheritable(connection.fileno(), False)
    threading.Thread(target=receive, daemon=True).start()
    job = pickle.loads(inbox.get())
    try:
        while True:
            span = pickle.loads(inbox.get())
            connection.send(attempt(job, span, throttled(connection.send, _BEAT_S)))
    except ConnectionError:
        return


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
