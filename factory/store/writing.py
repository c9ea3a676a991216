"""The right to write into a run's folder: one process at a time, and only through staging."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from framegate.factory.store.files import publish
from framegate.factory.store.release import LABBOOK, LIBRARY, LOCK, QUARANTINE, RELEASED, STAGING
from framegate.gate.errors import InputError


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Lock the folder, and give an empty staging folder in it that is removed afterwards."""
    owned = [folder / name for name in (LIBRARY, RELEASED, QUARANTINE, LABBOOK, STAGING, LOCK)]
    for path in [*owned, *folder.glob(f"{RELEASED}/*"), *folder.glob(f"{LIBRARY}/*/")]:
        if path.is_symlink():
            raise InputError(f"{path}: is a link, and framegate writes through none")
    with _locked(folder):
        shutil.rmtree(folder / STAGING, ignore_errors=True)  # what a killed run left
        # Under a name of its own, so that the workers of a killed run have nowhere to write.
        staging = folder / STAGING / uuid.uuid4().hex
        try:
            staging.mkdir(parents=True)
            yield staging
        finally:
            shutil.rmtree(folder / STAGING, ignore_errors=True)


def replace_file(staging: Path, target: Path, content: bytes) -> None:
    (staging / target.name).write_bytes(content)
    publish(staging / target.name, target)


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
