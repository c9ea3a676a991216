"""An export is made in a local folder, and then published whole: by a rename, or on S3."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from framegate.factory.exports import SUMMARY
from framegate.factory.store.files import checksum, damage_in, publish, sync
from framegate.factory.store.locations import Location, names_in, upload_folder
from framegate.factory.store.release import HEADER, LOCK, STAGING, check_outside_releases
from framegate.factory.store.s3.path import S3Path
from framegate.factory.store.s3.writer import writing_to_s3
from framegate.gate.errors import InputError


def staging_for(out: Location) -> AbstractContextManager[Path]:
    """An empty folder, whose files become `out` unless an error ends the block."""
    return _beside(out) if isinstance(out, Path) else _for_s3(out)


def _taken(out: Location) -> InputError:
    return InputError(f"--out {out}: is there already; name a new or an empty folder")


@contextmanager
def _beside(out: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(out))
    if os.path.lexists(target) and (not target.is_dir() or any(target.iterdir())):
        raise _taken(out)
    if os.path.ismount(target) or target == Path.cwd():
        raise InputError(f"--out {out}: cannot be replaced by a rename; name a folder inside it")
    for parent in target.parents:
        if parent.is_file():
            raise InputError(f"--out {out}: {parent} is a file")
    check_outside_releases(out)
    staging = target.with_name(f".unfinished-export-{uuid.uuid4().hex[:12]}")
    try:
        staging.mkdir(parents=True)
        yield staging
        _sync_all(staging)
        publish(staging, target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _sync_all(folder: Path) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                _sync_all(Path(entry))
            sync(Path(entry))


@contextmanager
def _for_s3(out: S3Path) -> Iterator[Path]:
    """If a killed export had been published, taking the lock completes it. It may be this one."""
    held = names_in(out)
    if set(held) - {STAGING} and (LOCK not in held or HEADER in held):
        raise _taken(out)
    check_outside_releases(out)
    with writing_to_s3(out) as writer, TemporaryDirectory(prefix="framegate-export-") as name:
        completed, folder = set(names_in(out)) - {LOCK, STAGING}, Path(name)
        if completed and SUMMARY not in completed:
            raise _taken(out)
        yield folder
        if completed:
            if (out / SUMMARY).read_bytes() != (folder / SUMMARY).read_bytes():
                raise _taken(out)
            return
        staged = out / STAGING / writer.staging.name / "export"
        files = {name: checksum(folder / name) for name in upload_folder(folder, staged)}
        for damage in damage_in(staged, files):
            raise OSError(errno.EIO, f"the upload {damage.problem}", str(damage.path))
        writer.publish(staged, out, SUMMARY)
