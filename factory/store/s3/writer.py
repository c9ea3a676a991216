"""Publishing without a rename.

Staged files have names of their own, and never change. One conditional write then enters their
move in the lock, and from that instant they are published: this writer or the next copies them to
their places. So whoever writes to a place, however late, writes the bytes that the lock named.
"""

import threading
import uuid
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from framegate.factory.store.locations import Location, for_each_file, name_within
from framegate.factory.store.release import LOCK, STAGING
from framegate.factory.store.s3 import lock as locking
from framegate.factory.store.s3.lock import Lock, Move, TakenOverError
from framegate.factory.store.s3.path import S3Path

_MOVES_AT_ONCE = 8


class S3Writer:
    """A `Writer` whose batches are copied while the driver goes on to the next."""

    def __init__(self, folder: S3Path, lock: Lock, pool: ThreadPoolExecutor) -> None:
        self._folder, self._lock, self._pool = folder, lock, pool
        self._copying = deque[Future[None]]()
        self.staging: Location = folder / STAGING / lock.holder

    def write(self, target: Location, content: bytes) -> None:
        staged = self.staging / uuid.uuid4().hex
        staged.write_bytes(content)
        self.publish(staged, target)

    def publish(
        self, staged: Location, target: Location, last: str | None = None, *, wait: bool = True
    ) -> None:
        inner = "" if target == self._folder else name_within(self._folder, target)
        move = Move(staged=name_within(self._folder, staged), target=inner, last=last)
        self._lock.write(move)
        self._copying.append(self._pool.submit(self._carry_out, move))
        self._wait(0 if wait else _MOVES_AT_ONCE - 1)

    def wait(self) -> None:
        self._wait(0)

    def _wait(self, most_left: int) -> None:
        while len(self._copying) > most_left:
            self._copying.popleft().result()

    def _carry_out(self, move: Move) -> None:
        """Nothing is deleted until all is copied, so this can be done again from any point."""
        staged, target = self._folder / move.staged, self._folder / move.target
        names = [""] if staged.is_file() else staged.files()
        first = [name for name in names if name != move.last]
        for part in first, {*names} - {*first}:
            for_each_file(staged, lambda name: (staged / name).copy_to(target / name), part)
        for_each_file(staged, lambda name: (staged / name).unlink(), names)
        self._lock.forget(move)

    def take_over(self) -> None:
        """Finish what former writers published, and clear what they only staged."""
        for move in self._lock.moves:
            with suppress(FileNotFoundError):  # its own writer has just finished it
                self._carry_out(move)
            self._lock.forget(move)
        self.clear_staging()
        (self.staging / "open").write_bytes(b"")  # by which workers know that they see the run

    def clear_staging(self) -> None:
        """It is listed before the lock is confirmed, so none of it can be a later writer's."""
        every = self._folder / STAGING
        names = every.files()
        self._lock.write()
        for_each_file(every, lambda name: (every / name).unlink(), names)


@contextmanager
def _renewing(lock: Lock) -> Iterator[None]:
    def renew() -> None:
        with suppress(TakenOverError):  # as the next publishing finds too
            while not ended.wait(locking.RENEW_S):
                with suppress(OSError):
                    lock.write()

    ended, thread = threading.Event(), threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


@contextmanager
def writing_to_s3(folder: S3Path) -> Iterator[S3Writer]:
    """If a move is left unfinished, so are the lock and the staged files, for the next writer."""
    lock, pool = Lock(folder / LOCK), ThreadPoolExecutor(_MOVES_AT_ONCE)
    writer = S3Writer(folder, lock, pool)
    try:
        with _renewing(lock), pool:
            writer.take_over()
            yield writer
            writer.wait()
            writer.clear_staging()
    except BaseException:
        with suppress(OSError):
            lock.write()  # if it was taken over, that is the cause
            if not lock.moves:
                writer.clear_staging()
                lock.release()
        raise
    lock.release()
