"""A protocol's own file, which configs name."""

import json
import os
from pathlib import Path

from pydantic import ValidationError

from framegate.factory.reports.saving import save
from framegate.factory.store.files import MAX_JSON_BYTES
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.protocol.frozen import Protocol


def read_protocol(path: Path) -> Protocol:
    """Refuses one that was changed in any way but by an amendment."""
    if not path.is_file():
        raise InputError(
            f"{path}: there is no such protocol; `framegate protocol freeze` makes one"
        )
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"{path}: is over the limit of {MAX_JSON_BYTES // 2**20} MB")
    try:
        data = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not a protocol: it is not JSON ({error})") from None
    if not isinstance(data, dict) or "tolerances" not in data:
        raise InputError(f"{path}: is not a protocol; `framegate protocol freeze` makes one")
    try:
        return Protocol.from_stored(data)
    except ValueError as error:
        raise RefusedError(
            f"{path}: was edited: {problem_of(error)}. Restore it, and make the change with "
            "`framegate protocol amend`"
        ) from None


def write_protocol(path: Path, protocol: Protocol) -> None:
    save(path, f"{json.dumps(protocol.stored(), indent=1)}\n".encode())


def seen_from(protocol: Path, path: Path) -> str:
    """A path as a protocol holds it, so that the two can move together."""
    return Path(os.path.relpath(path.resolve(), protocol.parent.resolve())).as_posix()


def problem_of(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
