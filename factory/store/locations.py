"""Where a release or an export lies: in a folder, or under a prefix on S3."""

import errno
import importlib.util
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from framegate.factory.store.s3.path import S3Path
from framegate.gate.errors import InputError

Location = Path | S3Path
PathOrUrl = str | os.PathLike[str] | S3Path

REQUESTS_AT_ONCE = 10  # the connections that botocore keeps

_URL = re.compile(r"(s3(?=:/)|[a-z][a-z0-9+]+(?=://)):/+(.*)", re.IGNORECASE)  # `Path` drops a /
_Result = TypeVar("_Result")


def locate(given: PathOrUrl) -> Location:
    """An absolute path, or the S3 prefix of a URL whose bucket can be reached."""
    if isinstance(given, S3Path):
        return given
    if not (url := _URL.fullmatch(os.fspath(given))):
        return Path(given).absolute()
    if url[1].lower() != "s3":
        raise InputError(f"{url[1]}:// is not supported: name a folder, or s3://BUCKET/PREFIX")
    bucket, *parts = url[2].rstrip("/").split("/")
    if not re.fullmatch(r"[\w.-]+", bucket) or "?" in url[2] or {"", ".", ".."} & {*parts}:
        raise InputError(  # which does not repeat it, as it may hold a secret
            "write an S3 URL as s3://BUCKET/PREFIX, with no credentials, query or dot segments; "
            "credentials come from the environment or ~/.aws"
        )
    if importlib.util.find_spec("s3fs") is None:
        raise InputError(f"{given}: needs s3fs: install the extra `s3`")
    path = S3Path(bucket, "/".join(parts))
    try:
        path.is_dir()
    except OSError as error:
        if error.errno in (errno.EACCES, errno.ENXIO):
            raise InputError(f"{path}: {error.strerror}") from None
        raise
    return path


def name_within(folder: Location | str, path: Location) -> str:
    """As a header or a seal lists it."""
    return str(path).removeprefix(f"{folder}/")


def names_in(folder: Location) -> list[str]:
    """Sorted. A folder that is not there has none."""
    return sorted(path.name for path in folder.iterdir()) if folder.is_dir() else []


def for_each_file(
    folder: Location, work: Callable[[str], _Result], names: Iterable[str]
) -> list[_Result]:
    """On S3 several at a time, since each waits for the network."""
    if isinstance(folder, Path):
        return list(map(work, names))
    pool = ThreadPoolExecutor(REQUESTS_AT_ONCE)
    try:
        return list(pool.map(work, names))
    finally:
        pool.shutdown(cancel_futures=True)


def copy_file(source: Location, target: Location) -> None:
    with source.open("rb") as read, target.open("wb") as written:
        shutil.copyfileobj(read, written)


def remove_folder(folder: Location) -> None:
    if isinstance(folder, Path):
        shutil.rmtree(folder)
    else:
        for_each_file(folder, lambda name: (folder / name).unlink(), folder.files())


@contextmanager
def on_disk(folder: Location, names: Iterable[str]) -> Iterator[Path]:
    """A local folder that has these files of it, for code that reads only from a disk."""
    if isinstance(folder, Path):
        yield folder
        return
    with TemporaryDirectory(prefix="framegate-") as copy:

        def fetch(name: str) -> None:
            Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
            Path(copy, name).write_bytes((folder / name).read_bytes())

        for_each_file(folder, fetch, names)
        yield Path(copy)


@contextmanager
def through_disk(folder: Location) -> Iterator[Path]:
    """A local folder whose files end up in this one, for code that writes only to a disk."""
    if isinstance(folder, Path):
        yield folder
        return
    with TemporaryDirectory(prefix="framegate-") as copy:
        yield Path(copy)
        upload_folder(Path(copy), folder)


def upload_folder(source: Path, folder: S3Path) -> list[str]:
    """Returns the names of its files."""
    names = [name_within(source, path) for path in source.rglob("*") if path.is_file()]
    for_each_file(folder, lambda name: (folder / name).upload(source / name), names)
    return names
