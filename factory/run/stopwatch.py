"""Times the steps of a run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter

from framegate.renderer.data.stack import Stack


class Stopwatch:
    """Seconds by step. They are for people and benchmarks, and are never stored."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def on(self, step: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.seconds[step] += perf_counter() - started

    def each(self, step: str, stacks: Iterator[Stack]) -> Iterator[Stack]:
        while True:
            with self.on(step):
                stack = next(stacks, None)
            if stack is None:
                return
            yield stack

    def add(self, seconds: Mapping[str, float]) -> None:
        for step, more in seconds.items():
            self.seconds[step] += more
