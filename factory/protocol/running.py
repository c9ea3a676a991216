"""Holds a run to its protocol."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from framegate.factory.config.loading import Config
from framegate.factory.protocol.files import read_protocol
from framegate.factory.protocol.labbook import LabBook
from framegate.factory.run.source import FrameSource
from framegate.factory.run.withholding import withhold
from framegate.factory.store.batches import VERDICT, Batch
from framegate.factory.store.files import damage_in, json_bytes, sync, write_synced
from framegate.factory.store.locations import copy_file
from framegate.factory.store.release import Release
from framegate.factory.store.writing import Writer
from framegate.gate.clause import Clause, Declared, Result
from framegate.gate.clauses import clauses_for
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.protocol.frozen import CANARY, CANARY_FRAMES, Protocol
from framegate.gate.verdict import Verdict

if TYPE_CHECKING:
    from framegate.factory.protocol.canary import FrozenCanary
    from framegate.gate.exam.pictures import Picture

_log = logging.getLogger("framegate")


class NamedProtocol:
    """The protocol that a config names, checked before a run writes anything."""

    def __init__(self, config: Config, source: FrameSource, *, resuming: bool) -> None:
        clauses = clauses_for(Declared(source.provides, config.program))
        self.protocol = Protocol.built_in(clauses)
        self._canary: FrozenCanary | None = None
        if config.protocol is not None:
            path = Path(config.protocol)
            self.protocol = read_protocol(path)
            if not resuming:
                _refuse_quiet_loosening(path, self.protocol, clauses)
            if self.protocol.canary is not None:
                from framegate.factory.protocol import canary

                self._canary = canary.FrozenCanary(self.protocol.canary, path, config, source)

    def book_of(self, release: Release) -> LabBook:
        """The run's lab book, if the run began under this protocol."""
        book = LabBook(release)
        begun = book.begun_under
        if begun.name == self.protocol.name == "built-in" or begun.digest == self.protocol.digest:
            return book
        if begun.digest not in (version.digest for version in self.protocol.versions()):
            raise InputError(
                f"{release.folder}: began under the {begun.name} protocol {begun.digest[:12]}, and "
                "this config names another. Name that one; `framegate protocol amend` changes it"
            )
        _log.warning(
            "The protocol's file was amended after this run began. The run keeps its own protocol "
            "until it is amended too."
        )
        return book

    def runs_canary(self, verdict: Verdict) -> bool:
        """Whether there is one, and this batch completes the frames that it reads."""
        return self._canary is not None and verdict.first < CANARY_FRAMES <= verdict.stop

    def complete(
        self, verdict: Verdict, protocol: Protocol, pictures: "Callable[[], list[Picture]]"
    ) -> Verdict:
        """A new verdict, with its protocol's digest and, when that is due, the canary's answer.

        `pictures` gives the run's first frames.
        """
        verdict = verdict.model_copy(update={"protocol": protocol.digest})
        if self._canary is None or verdict.first >= CANARY_FRAMES:
            return verdict
        if self.runs_canary(verdict):
            result = self._canary.judge(pictures(), protocol.tolerances[CANARY])
        else:
            result = Result(CANARY, "run", "skipped", detail=f"waits for {CANARY_FRAMES} frames")
        return verdict.with_results([*verdict.results, result])


def first_pictures(release: Release, staged: Batch) -> "list[Picture]":
    """Those that the canary reads, of which this batch has the last."""
    from framegate.factory.exam.stored import stored_pictures

    earlier = [b for b in release.batches() + release.refused() if b.first < staged.first]
    batches = [*sorted(earlier, key=lambda batch: batch.first), staged]
    return stored_pictures(release, batches, None, CANARY_FRAMES)


def _refuse_quiet_loosening(path: Path, protocol: Protocol, clauses: Iterable[Clause]) -> None:
    """Anyone can work a digest out again, so the tolerances as frozen are checked too."""
    frozen = protocol.versions()[0].tolerances
    for clause in clauses:
        value, usual = frozen.get(clause.name, clause.tolerance.value), clause.tolerance.value
        if value < usual if clause.tolerance.statistical else value > usual:
            raise RefusedError(
                f"{path}: holds {clause.name} to {value:g}, which is looser than this version's "
                f"{usual:g}, and no amendment says why. Freeze it again"
            )


def release_cleared(release: Release, writer: Writer, book: LabBook) -> None:
    """Release a copy of each refused batch that passes now. The refused one stays where it is."""
    for batch in release.refused() if book.entries else ():
        verdict = book.standing(batch.verdict())
        if not verdict.passed:
            continue
        for damage in damage_in(batch.folder, verdict.files):
            raise damage
        copy = writer.staging / batch.folder.name
        copy.mkdir()
        for name in verdict.files:
            copy_file(batch.folder / name, copy / name)
            sync(copy / name)
        if verdict.to_withhold:
            verdict = withhold(release.batch_in(copy, batch.first), verdict)
        if verdict.passed:
            write_synced(copy / VERDICT, json_bytes(verdict))
            writer.publish(copy, release.batch(batch.first).folder, VERDICT)
