"""A run's lab book: a file for each amendment, which names the hash of the file before it."""

import fnmatch
from collections.abc import Iterable
from dataclasses import replace

from pydantic import BaseModel

from framegate.factory.protocol.files import problem_of
from framegate.factory.store.files import DamageError, checksum, damage_in, json_bytes, read_json
from framegate.factory.store.locations import Location, names_in
from framegate.factory.store.release import HEADER, LABBOOK, Release, Seal
from framegate.factory.store.writing import Writer
from framegate.gate.clause import Result
from framegate.gate.protocol.frozen import Amendment, Protocol, rejudge
from framegate.gate.verdict import Checksum, Verdict


class Rejudged(BaseModel):
    """A batch that failed before an amendment or after it."""

    first: int
    stop: int
    passed_before: bool
    passed: bool
    before: list[Result]  # of the amended clauses, and of any other that failed
    after: list[Result]


class Entry(BaseModel):
    previous: str  # the SHA-256 of the entry before, or of run.json
    amendment: Amendment
    batches: int  # all that were judged again
    rejudged: list[Rejudged]


class LabBook:
    """Opening one checks its whole chain. Anything wrong with that is a `DamageError`."""

    def __init__(self, release: Release) -> None:
        self._folder = release.folder
        self.entries: list[Entry] = []
        self.files: dict[str, Checksum] = {}  # by their names in the release
        try:
            self.protocol = Protocol.from_stored(release.header.protocol)
        except ValueError as error:
            raise DamageError(self._folder / HEADER, f"its protocol: {problem_of(error)}") from None
        self.begun_under = self.protocol
        self._by_digest = {self.protocol.digest: self.protocol}
        self._last = checksum(self._folder / HEADER).sha256
        for _ in fnmatch.filter(names_in(self._folder / LABBOOK), "amendment-*.json"):
            self._take_in(read_json(self._next_path(), Entry))

    def append(self, entry: Entry, writer: Writer) -> None:
        writer.write(self._next_path(), json_bytes(entry))
        self._take_in(entry)

    def entry_for(self, amendment: Amendment, verdicts: Iterable[Verdict]) -> Entry:
        """What an amendment would make of these verdicts."""
        amended, rejudged, count = self.protocol.amended(amendment), [], 0
        for before in map(self.standing, verdicts):
            after, count = rejudge(before, self.protocol, amended), count + 1
            if not (before.passed and after.passed):
                rejudged.append(
                    Rejudged(
                        first=before.first,
                        stop=before.stop,
                        passed_before=before.passed,
                        passed=after.passed,
                        before=_of_note(before, amendment),
                        after=_of_note(after, amendment),
                    )
                )
        return Entry(previous=self._last, amendment=amendment, batches=count, rejudged=rejudged)

    def standing(self, verdict: Verdict) -> Verdict:
        """A stored verdict, as it stands after all the amendments."""
        then = self._by_digest.get(verdict.protocol)
        if then is None:
            raise DamageError(
                self._next_path(),
                f"is missing: frames {verdict.first} to {verdict.stop - 1} were judged under an "
                "amendment that the lab book no longer holds",
            )
        return verdict if then is self.protocol else rejudge(verdict, then, self.protocol)

    def check_kept(self, seal: Seal | None) -> None:
        """A chain cannot show that its last link is gone, but a seal that lists it can."""
        files = seal.files if seal else {}
        listed = {name: due for name, due in files.items() if name.startswith(f"{LABBOOK}/")}
        for damage in damage_in(self._folder, listed):
            raise damage

    def _next_path(self) -> Location:
        return self._folder / LABBOOK / f"amendment-{len(self.entries) + 1:04d}.json"

    def _take_in(self, entry: Entry) -> None:
        path = self._next_path()
        if entry.previous != self._last:
            raise DamageError(path, "does not follow the file before it: one of them was altered")
        try:
            self.protocol = self.protocol.amended(entry.amendment)
        except ValueError as error:
            raise DamageError(path, f"is altered: {problem_of(error)}") from None
        self._by_digest[self.protocol.digest] = self.protocol
        self.files[f"{LABBOOK}/{path.name}"] = due = checksum(path)
        self._last = due.sha256
        self.entries.append(entry)


def _of_note(verdict: Verdict, amendment: Amendment) -> list[Result]:
    """The lists of frames stay in the batch's own verdict."""
    return [
        replace(result, frames=[], marks=[])
        for result in verdict.results
        if result.clause in amendment.clauses or result.status == "fail"
    ]
