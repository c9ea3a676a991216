"""Runs the batch function on Dask distributed, over a folder or a bucket that all reach."""

import logging
import pickle
import queue
import threading
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Any, NamedTuple

from framegate.factory.run.batch import BatchJob, Staged
from framegate.factory.run.workers import Advance, Task, attempt, raise_if_error, throttled
from framegate.gate.errors import FramegateError, InputError, UnfinishedError

_CONNECT_S = 15
_AHEAD = 3  # tasks for each worker thread that may be submitted before the oldest one ends
_CENSUS_S = 2
_WAIT_FOR_WORKERS = 60  # times the stall limit: a batch system's queue can be long

_log = logging.getLogger("framegate")
_held = threading.local()  # a worker thread's job, with its renderer and gate


class _Unfit(NamedTuple):
    worker: str
    reason: str


def _as_it_is(job: bytes) -> bytes:
    """As a task's result the job goes to each worker once, and is made again if it is lost."""
    return job


def _work(pickled: bytes, topic: str, key: str, first: int, stop: int, every_s: float) -> Any:
    import distributed

    worker = distributed.get_worker()
    beat = throttled(lambda done: worker.log_event(topic, [key, worker.address, done]), every_s)
    beat(0)
    try:
        if getattr(_held, "topic", None) != topic:
            _held.job, _held.topic = pickle.loads(pickled), topic
        if not _held.job.staging.is_dir():
            return _Unfit(worker.address, f"it does not see {_held.job.folder}")
        if reason := _held.job.unfit():
            return _Unfit(worker.address, reason)
    except (FramegateError, OSError, ImportError, AttributeError) as error:
        return _Unfit(worker.address, str(error))
    return attempt(_held.job, range(first, stop), beat)


@contextmanager
def on_cluster(
    address: str, stall_s: float
) -> Iterator[Callable[[BatchJob, Iterable[range], Advance], Generator[Staged, None, None]]]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: install the extra `cluster`") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except ValueError as error:
        raise InputError(f"--scheduler {address}: {error}") from None
    except OSError:
        raise UnfinishedError(f"no Dask scheduler answers at {address}") from None
    try:
        yield lambda job, spans, advance: _Cluster(client, job, advance, stall_s).run(spans)
    finally:
        with suppress(OSError):
            client.close(timeout=2)


class _Cluster:
    """Dask itself retries a task whose worker dies. This passes over hung and unfit workers."""

    def __init__(self, client: Any, job: BatchJob, advance: Advance, stall_s: float) -> None:
        self._client, self._advance, self._stall_s = client, advance, stall_s
        self._topic = f"framegate-{uuid.uuid4().hex}"
        self._job = client.submit(_as_it_is, pickle.dumps(job), key=self._topic)
        self._news: queue.SimpleQueue[Any] = queue.SimpleQueue()  # beats, and futures that ended
        self._futures: dict[str, tuple[Any, Task[Any]]] = {}
        self._running: dict[str, str] = {}  # the worker of each future that has begun
        self._barred: dict[str, str] = {}  # the reason, by worker
        self._threads: dict[str, int] = {}  # of the other workers
        self._counted = self._staffed = -float("inf")
        client.subscribe_topic(self._topic, lambda event: self._news.put(event[1]))

    def run(self, spans: Iterable[range]) -> Generator[Staged, None, None]:
        fresh, begun = iter(spans), deque[Task[Any]]()
        self._staffed = monotonic()
        try:
            while True:
                self._count_workers()
                room = _AHEAD * max(1, sum(self._threads.values()))
                while len(begun) < room and (span := next(fresh, None)) is not None:
                    begun.append(Task(span))
                    self._submit(begun[-1])
                if not begun:
                    return
                if begun[0].outcome:
                    yield raise_if_error(begun.popleft().outcome[0])
                else:
                    self._listen()
        finally:
            for future, _ in self._futures.values():
                future.release()

    def _count_workers(self) -> None:
        if monotonic() < self._counted + _CENSUS_S:
            return
        if self._client.status != "running":
            raise UnfinishedError("the Dask scheduler is gone; run the same command to resume")
        everyone, had_some = self._client.nthreads(), self._threads or self._counted < 0
        self._counted = monotonic()
        self._threads = {w: count for w, count in everyone.items() if w not in self._barred}
        # A task that lost its worker waits in Dask's queue, which is no hang.
        self._running = {key: w for key, w in self._running.items() if w in everyone}
        if self._threads:
            self._staffed = monotonic()
        elif everyone:
            worker = next(iter(everyone))
            raise UnfinishedError(f"no worker can contribute; {worker}: {self._barred[worker]}")
        elif monotonic() - self._staffed > _WAIT_FOR_WORKERS * self._stall_s:
            raise UnfinishedError("the cluster has no workers; run the same command to resume")
        elif had_some:
            _log.warning("The cluster has no workers; waiting for some.")

    def _submit(self, task: Task[Any]) -> None:
        key, span = f"batch-{uuid.uuid4().hex}", task.span
        future = self._client.submit(
            _work,
            *(self._job, self._topic, key, span.start, span.stop, self._stall_s / 10),
            key=key,
            priority=-span.start,
            workers=list(self._threads) if self._barred and self._threads else None,
            allow_other_workers=bool(self._barred and self._threads),  # if all of those leave
        )
        self._futures[key] = future, task
        future.add_done_callback(lambda _: self._news.put(key))

    def _listen(self) -> None:
        started = monotonic()
        with suppress(queue.Empty):
            news = self._news.get(timeout=0.2)
            if isinstance(news, str):
                self._ended(news)
            elif news[0] in self._futures:
                key, worker, done = news
                self._running[key] = worker
                self._futures[key][1].heard(done, self._advance)
        waited_s = monotonic() - started
        for key, worker in self._running.items():
            if (task := self._futures[key][1]).stalled(waited_s, self._stall_s):
                how = f"was silent for {task.silence_s:.0f} s (see --stall-seconds)"
                task.lost(how, self._advance)
                self._bar(worker, f"it {how}")
                break

    def _ended(self, key: str) -> None:
        import distributed

        if key not in self._futures:
            return
        future, task = self._futures.pop(key)
        self._running.pop(key, None)
        try:
            outcome = future.result()
        except distributed.KilledWorker:
            frames = f"frames {task.span.start} to {task.span.stop - 1}"
            outcome = UnfinishedError(f"{frames} keep losing their worker; run again to resume")
        except CancelledError:
            outcome = UnfinishedError("the Dask scheduler is gone; run the same command to resume")
        except Exception as error:
            outcome = UnfinishedError(f"a Dask worker failed: {type(error).__name__}: {error}")
        if isinstance(outcome, _Unfit):
            self._bar(*outcome)
            self._submit(task)
        else:
            task.heard(len(task.span), self._advance)
            task.outcome = [outcome]

    def _bar(self, worker: str, reason: str) -> None:
        """Give a worker no more work, and hand on what it has begun or may have queued."""
        if worker not in self._barred:
            _log.warning("Leaving out the worker %s: %s", worker, reason)
        self._barred[worker], self._counted = reason, -float("inf")
        self._count_workers()
        for key in [key for key in self._futures if self._running.get(key, worker) == worker]:
            future, task = self._futures[key]
            if not future.done():
                del self._futures[key]
                self._running.pop(key, None)
                future.release()
                self._submit(task)
