"""Pages, pictures and tables for people, which appear whole or not at all."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from framegate.factory.store.writing import replace_file
from framegate.gate.errors import UnfinishedError


def save(path: Path, content: bytes) -> None:
    """If it fails, a file that was there is as it was."""
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():  # a pipe or a device is never replaced
            target.write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".unfinished-") as staging:
            replace_file(Path(staging), target, content)
    except OSError as error:
        raise UnfinishedError(f"{path}: could not be written: {error.strerror}") from error
