"""Runs independent trials on several processes."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from framegate.factory.run.workers import core_count
from framegate.gate.errors import UnfinishedError

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def mapped(
    trial: Callable[[Item], Answer], items: Iterable[Item], workers: int | None
) -> Iterator[Answer]:
    """The answers in order. One worker is this process; the default is a process for each core."""
    items = list(items)
    count = min(workers or core_count(), len(items))
    if count <= 1:
        yield from map(trial, items)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))
    try:
        yield from pool.map(trial, items)
    except BrokenProcessPool as error:
        raise UnfinishedError(f"a worker of the bench was lost: {error}") from error
    finally:
        pool.shutdown(cancel_futures=True)
