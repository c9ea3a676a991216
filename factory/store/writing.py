"""The right to write into a run's folder: one process at a time, and only through staging."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol, cast

from filelock import FileLock, Timeout

from framegate.factory.store.files import publish
from framegate.factory.store.locations import Location
from framegate.factory.store.release import LABBOOK, LIBRARY, LOCK, QUARANTINE, RELEASED, STAGING
from framegate.factory.store.s3.writer import writing_to_s3
from framegate.gate.errors import InputError


class Writer(Protocol):
    """Whatever it publishes appears whole or not at all."""

    staging: Location  # empty at first, and removed at the end

    def write(self, target: Location, content: bytes) -> None:
        """Publish one file, in place of any that is there."""

    def publish(
        self, staged: Location, target: Location, last: str | None = None, *, wait: bool = True
    ) -> None:
        """Move a file or a folder into place.

        Where a folder cannot appear at once, its file `last` appears after the others. Without
        `wait`, it may not be there until `wait()` returns.
        """

    def wait(self) -> None:
        """Return when all that was published is in place."""


class FolderWriter:
    """A `Writer` that renames."""

    def __init__(self, staging: Location) -> None:
        self.staging = staging

    def write(self, target: Location, content: bytes) -> None:
        (self.staging / target.name).write_bytes(content)
        self.publish(self.staging / target.name, target)

    def publish(
        self, staged: Location, target: Location, last: str | None = None, *, wait: bool = True
    ) -> None:
        publish(cast(Path, staged), cast(Path, target))

    def wait(self) -> None:
        """A rename leaves nothing to wait for."""


def writing(folder: Location) -> AbstractContextManager[Writer]:
    """Take the lock of a folder or a prefix, and clear what a killed writer left there."""
    return _writing_to_folder(folder) if isinstance(folder, Path) else writing_to_s3(folder)


@contextmanager
def _writing_to_folder(folder: Path) -> Iterator[Writer]:
    folder.mkdir(parents=True, exist_ok=True)
    owned = [folder / name for name in (LIBRARY, RELEASED, QUARANTINE, LABBOOK, STAGING, LOCK)]
    for path in [*owned, *folder.glob(f"{RELEASED}/*"), *folder.glob(f"{LIBRARY}/*/")]:
        if path.is_symlink():
            raise InputError(f"{path}: is a link, and framegate writes through none")
    with _locked(folder):
        shutil.rmtree(folder / STAGING, ignore_errors=True)
        # Under a name of its own, so that the workers of a killed run have nowhere to write.
        staging = folder / STAGING / uuid.uuid4().hex
        try:
            staging.mkdir(parents=True)
            yield FolderWriter(staging)
        finally:
            shutil.rmtree(folder / STAGING, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system drops the lock when its holder dies. Its file is no part of a release."""
    lock = FileLock(folder / LOCK, blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder}: another framegate is writing to it; wait for that one to end"
        ) from None
    try:
        yield
    finally:
        (folder / LOCK).unlink(missing_ok=True)
        lock.release()
