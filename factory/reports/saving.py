"""Pages, pictures and tables for people, which appear whole or not at all."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from framegate.factory.store.locations import Location
from framegate.factory.store.writing import FolderWriter
from framegate.gate.errors import UnfinishedError


def _replace(target: Path, content: bytes) -> None:
    if target.exists() and not target.is_file():  # a pipe or a device is never replaced
        target.write_bytes(content)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".unfinished-") as staging:
        FolderWriter(Path(staging)).write(target, content)


def save(path: Location, content: bytes) -> None:
    """If it fails, a file that was there is as it was."""
    try:
        if isinstance(path, Path):
            _replace(Path(os.path.realpath(path)), content)
        else:
            path.write_bytes(content)
    except OSError as error:
        raise UnfinishedError(f"{path}: could not be written: {error.strerror}") from error
