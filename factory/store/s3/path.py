"""An S3 object or prefix, with those methods of `pathlib.Path` that the store uses.

It holds a name and nothing else, so it can be pickled and forked, and carries no credentials.
"""

import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

_BLOCK_BYTES = 2**23
_NO_OBJECT = ("404", "NoSuchKey")
_CONDITION_FAILED = ("412", "PreconditionFailed", "ConditionalRequestConflict")


class ConditionError(OSError):
    """A conditional request lost to another writer's."""


def _failure(error: Exception, path: "S3Path") -> OSError:
    """In our own words, since a library's or a server's may quote a key or an endpoint's login.

    Each has an `errno`, by which readers tell a failing store from a damaged file.
    """
    cause = error.__cause__ or error
    response = getattr(cause, "response", None) or {}
    code = response.get("Error", {}).get("Code") or type(cause).__name__
    if code in _CONDITION_FAILED:
        return ConditionError(errno.EBUSY, "another writer changed it", str(path))
    if code in (*_NO_OBJECT, "FileNotFoundError"):
        return OSError(errno.ENOENT, "there is no such object", str(path))
    if code == "NoSuchBucket":
        return OSError(errno.ENXIO, "there is no such bucket", str(path))
    if isinstance(error, PermissionError) or "Credential" in code or "Profile" in code:
        problem = f"no access ({code}); check AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret"
        return OSError(errno.EACCES, problem, str(path))
    return OSError(errno.EIO, f"the request to the object store failed ({code})", str(path))


@contextmanager
def _asking(path: "S3Path") -> Iterator[Any]:
    """Gives the file system, of which fsspec keeps one for each process."""
    import s3fs

    try:
        yield s3fs.S3FileSystem(use_listings_cache=False)
    except Exception as error:
        raise _failure(error, path) from None


class _File(io.RawIOBase):
    """s3fs's file, with `_failure`'s errors."""

    def __init__(self, path: "S3Path", mode: str, block_bytes: int) -> None:
        self._path, self._mode = path, mode
        with _asking(path) as system:
            self._file = system.open(str(path), mode, block_size=block_bytes)

    def _call(self, method: str, *arguments: Any) -> Any:
        with _asking(self._path):
            return getattr(self._file, method)(*arguments)

    def readable(self) -> bool:
        return self._mode == "rb"

    def writable(self) -> bool:
        return self._mode == "wb"

    def seekable(self) -> bool:
        return self.readable()

    def readinto(self, buffer: Any) -> int:
        return int(self._call("readinto", buffer))

    def write(self, data: Any) -> int:
        return int(self._call("write", data))

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._call("seek", offset, whence))

    def tell(self) -> int:
        return int(self._file.tell())

    def close(self) -> None:
        super().close()
        if hasattr(self, "_file"):  # or it could not be opened
            self._call("close")


@dataclass(frozen=True)
class S3Path:
    """A prefix is a folder for as long as some key begins with it."""

    bucket: str
    key: str

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}".removesuffix("/")

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(self.bucket, f"{self.key}/{name}".strip("/"))

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2] or self.bucket

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.key).suffix

    @property
    def parent(self) -> "S3Path":
        return S3Path(self.bucket, self.key.rpartition("/")[0])

    @property
    def parents(self) -> list["S3Path"]:
        return [self.parent, *self.parent.parents] if self.key else []

    def request(self, operation: str, **parameters: Any) -> dict[str, Any]:
        """One call of S3's own interface, on this bucket."""
        with _asking(self) as system:
            return dict(system.call_s3(operation, Bucket=self.bucket, **parameters))

    def size(self) -> int | None:
        """None if there is no such object."""
        try:
            return int(self.request("head_object", Key=self.key)["ContentLength"])
        except FileNotFoundError:
            return None

    def is_file(self) -> bool:
        return bool(self.key) and self.size() is not None

    def is_dir(self) -> bool:
        return next(self._listing(Delimiter="/", MaxKeys=2), None) is not None

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def iterdir(self) -> Iterator["S3Path"]:
        return (self / name for name in self._listing(Delimiter="/"))

    def files(self) -> list[str]:
        """The names of all the objects under it, at any depth."""
        return [name for name in self._listing() if not name.endswith("/")]

    def _listing(self, **parameters: Any) -> Iterator[str]:
        prefix = f"{self.key}/" if self.key else ""
        while True:
            page = self.request("list_objects_v2", Prefix=prefix, **parameters)
            keys = [entry["Key"] for entry in page.get("Contents", ())]
            keys += [entry["Prefix"] for entry in page.get("CommonPrefixes", ())]
            yield from (key.removeprefix(prefix) for key in keys if key != prefix)
            if not page.get("IsTruncated"):
                return
            parameters["ContinuationToken"] = page["NextContinuationToken"]

    def mkdir(self) -> None:
        """A prefix needs no making."""

    def open(self, mode: Literal["rb", "wb"], buffering: int = _BLOCK_BYTES) -> IO[bytes]:
        """`buffering` is the least that one request moves."""
        file: Any = _File(self, mode, buffering)
        return file  # type: ignore[no-any-return]

    def read_bytes(self) -> bytes:
        with _asking(self) as system:
            return bytes(system.cat_file(str(self)))

    def write_bytes(self, content: bytes) -> None:
        with _asking(self) as system:
            system.pipe_file(str(self), content)

    def upload(self, file: Path) -> None:
        with _asking(self) as system:
            system.put_file(str(file), str(self))

    def copy_to(self, target: "S3Path") -> None:
        """The server does it, and the copy appears whole."""
        with _asking(self) as system:
            system.cp_file(str(self), str(target))

    def unlink(self) -> None:
        self.request("delete_object", Key=self.key)
