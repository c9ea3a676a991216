"""The driver's part: batches are judged against the run in order, released, and at last sealed."""

from contextlib import suppress
from functools import partial

from framegate.factory.protocol.labbook import LabBook
from framegate.factory.protocol.running import NamedProtocol, first_pictures
from framegate.factory.reports.messages import describe_failure
from framegate.factory.run.batch import Staged
from framegate.factory.run.seeding import lineage_of
from framegate.factory.run.withholding import withhold
from framegate.factory.store.batches import VERDICT, Batch
from framegate.factory.store.files import (
    DamageError,
    checksum,
    checksum_of,
    damage_in,
    json_bytes,
    write_synced,
)
from framegate.factory.store.locations import Location, name_within, remove_folder
from framegate.factory.store.release import HEADER, QUARANTINE, SEAL, Release, Seal, Span
from framegate.factory.store.writing import Writer
from framegate.gate.errors import RefusedError
from framegate.gate.judge import Gate
from framegate.gate.verdict import Checksum, Ledger, Verdict


class Releaser:
    """Give it every batch of a run in order, those released earlier too."""

    def __init__(self, release: Release, writer: Writer, gate: Gate, book: LabBook) -> None:
        self._release, self._writer, self._book = release, writer, book
        self._ledger = Ledger(gate, lineage_of(release.header.seed, release.header.splits))
        self._files: dict[str, Checksum] = dict(book.files)
        self.spans: list[Span] = []
        self.repeats = 0

    def recall(self, first: int, *, last: bool) -> None:
        """Take in a batch that was released earlier."""
        batch = self._release.batch(first)
        verdict = batch.verdict()
        rows = self._release.rows_of(Span.of(verdict))
        overturned = self._book.standing(verdict).failures  # by a later amendment
        if failures := overturned + self._ledger.recall(verdict, rows, last=last):
            failure = describe_failure(failures[0], first, verdict.stop)
            raise RefusedError(f"{self._release.folder}: cannot be sealed: {failure}")
        self._list(batch, verdict, checksum(batch.folder / VERDICT))

    def recall_refused(self, first: int) -> None:
        """Take in a batch that was refused earlier. If it is damaged, nothing can release it."""
        batch = self._release.batch(first, QUARANTINE)
        with suppress(DamageError):
            self._ledger.reserve(batch.verdict(), batch.manifest())

    def decide(self, staged: Staged, named: NamedProtocol, remakes: str | None = None) -> Verdict:
        """Release a staged batch or quarantine it. One that `remakes` a digest must have it."""
        target = self._release.batch(staged.verdict.first)
        batch = self._release.batch_in(staged.folder, staged.verdict.first)
        crossing = self._ledger.crossing(staged.verdict, staged.rows)
        rows = staged.rows.take(~crossing)
        if remakes not in (None, rows.digest()):
            raise RefusedError(
                f"{target.folder}: is damaged, and this installation makes other frames than its "
                "manifest listed; it is left as it was"
            )
        verdict = self._ledger.judge(staged.verdict, rows)
        verdict.to_withhold = staged.rows.frame[crossing].tolist()
        if verdict.passed and verdict.to_withhold:
            verdict = withhold(batch, verdict)
            verdict = self._ledger.judge(verdict, rows := batch.manifest())  # as it is stored now
        if named.runs_canary(verdict):
            self._writer.wait()  # it reads the earlier batches
        verdict = named.complete(
            verdict, self._book.protocol, partial(first_pictures, self._release, batch)
        )
        write_synced(staged.folder / VERDICT, written := json_bytes(verdict))
        if not verdict.passed:
            self._ledger.reserve(verdict, rows)
            self._quarantine(batch, verdict)
            return verdict
        if remakes and target.folder.is_dir():
            self._mend(target, staged.folder, verdict)
        else:
            self._writer.publish(staged.folder, target.folder, VERDICT, wait=False)
        self._ledger.accept(verdict, rows)
        self._list(target, verdict, checksum_of(written))
        return verdict

    def _mend(self, target: Batch, staged: Location, verdict: Verdict) -> None:
        """Replace only the files that differ, each whole, and the verdict last."""
        files = verdict.files | {VERDICT: checksum(staged / VERDICT)}
        for damage in damage_in(target.folder, files):
            self._writer.publish(staged / damage.path.name, damage.path)
        remove_folder(staged)

    def _list(self, batch: Batch, verdict: Verdict, of_verdict: Checksum) -> None:
        self.spans.append(Span.of(verdict))
        self.repeats += verdict.repeats
        inner = name_within(self._release.folder, batch.folder)
        files = verdict.files | {VERDICT: of_verdict}
        self._files |= {f"{inner}/{name}": due for name, due in files.items()}

    def _quarantine(self, staged: Batch, verdict: Verdict) -> None:
        from framegate.factory.reports.pictures import draw_refusal

        target = self._release.batch(verdict.first, QUARANTINE).folder
        if target.exists():  # a damaged batch whose remaking was refused before
            return
        draw_refusal(staged, verdict, self._release.header.classes)
        self._writer.publish(staged.folder, target, VERDICT)

    def seal(self, licence: str | None, former: Seal | None) -> Seal:
        """Write the datasheet, and then the seal that lists it with all else."""
        from framegate.factory.reports.datasheet import datasheet_files

        self._writer.wait()
        folder, header = self._release.folder, self._release.header
        seal = Seal(
            identity=header.identity,
            frames=self.spans[-1].stop,
            licence=licence,
            repeats=self.repeats,
            batches=self.spans,
            files={HEADER: checksum(folder / HEADER)} | header.library | self._files,
        )
        for name, content in datasheet_files(self._release, seal).items():
            seal.files[name] = checksum_of(content)
            if damage_in(folder, {name: seal.files[name]}):
                self._keep_if_edited(name, former)
                self._writer.write(folder / name, content)
        if seal != former:
            self._writer.write(folder / SEAL, json_bytes(seal))
        return seal

    def _keep_if_edited(self, name: str, former: Seal | None) -> None:
        """Someone's own words in the datasheet are set aside, not written over."""
        path = self._release.folder / name
        try:
            found = checksum(path)
        except DamageError:
            return
        if former is None or found != former.files.get(name):
            kept = self._release.folder / QUARANTINE / f"edited-{found.sha256[:12]}-{name}"
            self._writer.write(kept, path.read_bytes())
