"""The one object that decides who writes under a prefix, and what has been published there.

Every write to it is conditional on the version that its writer last saw, so of two writers one
loses. Time decides only who gives way: a writer that is taken for dead can do no harm.
"""

import threading
import time
import uuid
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from framegate.factory.store.s3.path import ConditionError, S3Path
from framegate.gate.errors import InputError, UnfinishedError

RENEW_S = 2.0
_SILENT_RENEWALS = 3  # after which a holder is taken for dead
_CONFLICTS = 5  # S3 asks for a retry when two conditional requests meet

_PART = r"\.?[\w-][\w.-]*"
_Inner = Annotated[str, StringConstraints(pattern=f"^({_PART}(/{_PART})*)?$")]


class Move(BaseModel, frozen=True):
    """A staged file or folder that has been published, and may still have to be copied."""

    staged: _Inner
    target: _Inner
    last: _Inner | None = None  # of a folder, the file that readers look for


class _Content(BaseModel):
    holder: str
    writes: int  # an ETag is a hash of the content, so no two versions may be equal
    moves: list[Move]


class TakenOverError(UnfinishedError):
    def __init__(self, folder: S3Path) -> None:
        super().__init__(folder)

    def __str__(self) -> str:
        return (
            f"{self.args[0]}: another framegate has taken over, since this one was silent for too "
            "long. What was published is whole"
        )


class Lock:
    """Making one takes the lock, with the moves that a former holder left. Threads may share it."""

    def __init__(self, path: S3Path) -> None:
        self._path, self._mutex = path, threading.Lock()
        self.holder, self._writes = uuid.uuid4().hex, 0
        self._etag, former = self._read()
        self.moves = former.moves if former else []
        for _ in range(_SILENT_RENEWALS if former else 0):
            time.sleep(RENEW_S)
            if self._read()[0] != self._etag:
                raise self._busy()
        try:
            self.write()
        except TakenOverError:
            raise self._busy() from None
        self._check_conditions()

    def _busy(self) -> InputError:
        return InputError(
            f"{self._path.parent}: another framegate is writing to it; wait for that one to end"
        )

    def _read(self) -> tuple[str | None, _Content | None]:
        """The ETag first, so that if the content is of a later version the next write fails."""
        try:
            etag = self._path.request("head_object", Key=self._path.key)["ETag"]
            return etag, _Content.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None, None
        except ValidationError:
            raise InputError(f"{self._path}: is not framegate's; choose another --out") from None

    def _put(self, moves: list[Move], etag: str | None) -> None:
        self._writes += 1
        body = _Content(holder=self.holder, writes=self._writes, moves=moves).model_dump_json()
        condition = {"IfMatch": etag} if etag else {"IfNoneMatch": "*"}
        answer = self._path.request("put_object", Key=self._path.key, Body=body, **condition)
        self._etag, self.moves = answer["ETag"], moves

    def _check_conditions(self) -> None:
        """Some servers ignore a condition, and there nothing would stop a second writer."""
        for wrong in (None, f'"{"0" * 32}"'):
            with suppress(ConditionError):
                self._put(self.moves, wrong)
                self._path.unlink()
                raise InputError(
                    f"{self._path.parent}: its server ignores If-None-Match or If-Match on a "
                    "write, so two writers could spoil it. Write to a folder, and copy that"
                )

    def write(self, *moves: Move) -> None:
        """Show that the holder lives, and add these moves. Raises if it is the holder no longer."""
        with self._mutex:
            for _ in range(_CONFLICTS):
                with suppress(ConditionError, FileNotFoundError):
                    return self._put([*self.moves, *moves], self._etag)
                # A write whose answer was lost is sent again, and then fails on its own result.
                etag, found = self._read()
                if found and found.holder == self.holder:
                    self._etag = etag
                elif etag != self._etag:
                    break
            raise TakenOverError(self._path.parent)

    def forget(self, move: Move) -> None:
        """It is done, and the next write leaves it out."""
        with self._mutex:
            self.moves = [other for other in self.moves if other != move]

    def release(self) -> None:
        with self._mutex, suppress(ConditionError, FileNotFoundError):
            self._path.request("delete_object", Key=self._path.key, IfMatch=self._etag)
