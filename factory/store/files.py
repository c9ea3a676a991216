"""Files that appear whole or not at all, their checksums, and JSON that carries its own."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from framegate.factory.store.locations import Location, for_each_file
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.verdict import Checksum

FORMAT = 2
MAX_JSON_BYTES = 64 * 2**20

Model = TypeVar("Model", bound=BaseModel)


class DamageError(RefusedError):
    """A stored file is not what was written."""

    def __init__(self, path: Location, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem

    def __str__(self) -> str:
        return f"{self.path}: {self.problem}"


def sync(path: Location) -> None:
    """Make a file's content, or a folder's list of names, survive a power cut. S3 needs no help."""
    if not isinstance(path, Path):
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_synced(path: Location, content: bytes) -> None:
    path.write_bytes(content)
    sync(path)


def publish(staged: Path, target: Path) -> None:
    """Move a file, or a folder of synced files, into place. A folder never replaces a full one."""
    sync(staged)
    if not target.parent.exists():
        target.parent.mkdir()
        sync(target.parent.parent)
    try:
        staged.replace(target)
    except FileNotFoundError:
        # NFS may repeat a rename that went through, and report the second one's failure.
        if not staged.parent.exists() or staged.exists() or not target.exists():
            raise
    sync(target.parent)


def regular(path: Location) -> Location:
    """`path`, if reading it will end: a stranger's folder may hold pipes and links to devices."""
    if not path.is_file():
        raise DamageError(path, "is not a regular file" if path.exists() else "is missing")
    return path


def size_of(path: Location) -> int:
    if isinstance(path, Path):
        regular(path)
        return path.stat().st_size
    if (size := path.size()) is None:
        raise DamageError(path, "is missing")
    return size


def checksum(path: Location) -> Checksum:
    with regular(path).open("rb") as file:
        sha256 = hashlib.file_digest(cast(Any, file), "sha256").hexdigest()
        return Checksum(bytes=file.tell(), sha256=sha256)


def checksum_of(content: bytes) -> Checksum:
    return Checksum(bytes=len(content), sha256=hashlib.sha256(content).hexdigest())


def damage_in(
    folder: Location, expected: Mapping[str, Checksum], *, rehash: bool = True
) -> list[DamageError]:
    """What is wrong with each of these files."""

    def examine(name: str) -> DamageError | None:
        path, due = folder / name, expected[name]
        try:
            size = size_of(path)
        except DamageError as damage:
            return damage
        if size != due.bytes:
            how = "truncated" if size < due.bytes else "altered"
            return DamageError(path, f"is {how}: it has {size} bytes, not {due.bytes}")
        if rehash and checksum(path) != due:
            return DamageError(path, "is altered: its SHA-256 is not the recorded one")
        return None

    return list(filter(None, for_each_file(folder, examine, expected)))


def json_bytes(data: BaseModel | Mapping[str, Any]) -> bytes:
    """JSON whose last key is the SHA-256 of the text without that key."""
    plain = data.model_dump(mode="json") if isinstance(data, BaseModel) else data
    body = json.dumps(plain, indent=1).encode().removesuffix(b"\n}")
    return body + _ending(body)


def _ending(body: bytes) -> bytes:
    return b',\n "sha256": "%s"\n}\n' % hashlib.sha256(body + b"\n}").hexdigest().encode()


def read_json(
    path: Location, model: type[Model], *, check: bool = True, limit: int = MAX_JSON_BYTES
) -> Model:
    """A file written from `json_bytes`. With `check`, not one byte of it may have changed."""
    if size_of(path) > limit:
        raise DamageError(path, f"is over the limit of {limit // 2**20} MB")
    text = path.read_bytes()
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DamageError(path, f"is truncated or altered: it is not JSON ({error})") from None
    stated = data.get("format") if isinstance(data, dict) else None
    if isinstance(stated, int) and stated > FORMAT:
        raise InputError(
            f"{path}: is in format {stated}, which is newer than this framegate's format {FORMAT}; "
            "upgrade framegate to read it"
        )
    body = text[: -len(_ending(b""))]
    if check and text != body + _ending(body):
        raise DamageError(path, "is altered: it does not match its own SHA-256")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise DamageError(path, f"is not what framegate writes: {where}: {first['msg']}") from None
