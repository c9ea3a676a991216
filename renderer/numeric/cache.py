"""Keeps what is slow to make between runs. A file that is missing or damaged is made again."""

import functools
import logging
import os
import uuid
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_128_digest

_DIGEST_BYTES = 16  # each file begins with the hash of the rest

_log = logging.getLogger("framegate")


def cache_folder() -> Path:
    """Where compiled kernels and built models are kept. Deleting it loses only time."""
    if folder := os.environ.get("FRAMEGATE_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "framegate"


def cached(name: str) -> bytes | None:
    """What was kept under this name, if it is there and whole."""
    try:
        stored = (cache_folder() / name).read_bytes()
    except OSError:
        return None
    content = stored[_DIGEST_BYTES:]
    return content if xxh3_128_digest(content) == stored[:_DIGEST_BYTES] else None


def keep(name: str, content: bytes) -> None:
    """Any number of processes may do this at once. Failing costs the next run time, and no more."""
    path = cache_folder() / name
    staged = path.with_name(f".{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.write_bytes(xxh3_128_digest(content) + content)
        staged.replace(path)
    except OSError as error:
        _say_unwritable(cache_folder(), error.strerror)
        with suppress(OSError):
            staged.unlink()


@functools.cache
def _say_unwritable(folder: Path, reason: str | None) -> None:
    _log.warning(
        f"The cache {folder} cannot be written ({reason}), so every start compiles again. Set "
        "FRAMEGATE_CACHE to a folder that can be."
    )
