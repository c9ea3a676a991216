"""A protocol's past in words, for the terminal, the datasheet and the report alike."""

from typing import NamedTuple

from framegate.factory.protocol.labbook import Entry, LabBook, Rejudged
from framegate.gate.clause import Result
from framegate.gate.protocol.frozen import Amendment, DryRun

_MOST_BATCHES = 10


class Told(NamedTuple):
    """One amendment."""

    heading: str
    reason: str  # the user's own text
    lines: list[str]


def amendments_of(book: LabBook) -> list[Told]:
    """Those made to the protocol before the run began, and then the run's own."""
    return [*map(tell_amendment, book.begun_under.amendments), *map(tell_entry, book.entries)]


def tell_amendment(amendment: Amendment) -> Told:
    changes = (f"{key} from {old:g} to {new:g}" for key, (old, new) in amendment.changes.items())
    lines = [tell_dry_run(amendment.dry_run)] if amendment.dry_run else []
    return Told(f"{amendment.time}: {', '.join(changes)}", amendment.reason, lines)


def tell_entry(entry: Entry) -> Told:
    told = tell_amendment(entry.amendment)
    told.lines.extend(map(_tell_batch, entry.rejudged[:_MOST_BATCHES]))
    if more := entry.rejudged[_MOST_BATCHES:]:
        passed = sum(batch.passed for batch in more)
        told.lines.append(f"Of {len(more)} more batches that failed then or now, {passed} pass.")
    if standing := entry.batches - len(entry.rejudged):
        told.lines.append(f"Batches that passed before and still do: {standing:,}.")
    return told


def tell_dry_run(tried: DryRun) -> str:
    text = f"Dry run: wrong labels were refused by {', '.join(tried.refused_by) or 'no clause'}"
    if found := tried.detector:
        text += (
            f"; on noise the detector read an AUC of {found.auc:.3f} in an interval "
            f"{found.interval_width:.3f} wide, with log odds up to {found.largest_prediction:.1f}"
        )
    return f"{text}."


def _tell_batch(batch: Rejudged) -> str:
    was, now = ("passed" if batch.passed_before else "refused"), "pass" if batch.passed else "fail"
    return (
        f"Frames {batch.first} to {batch.stop - 1} were {was} ({_readings(batch.before)}), and now "
        f"{now} ({_readings(batch.after)})."
    )


def _readings(results: list[Result]) -> str:
    """The failures, or else the amended clauses."""
    shown = [result for result in results if result.status == "fail"] or results
    return "; ".join(
        result.clause
        if result.measured is None or result.limit is None
        else f"{result.clause} {result.measured:.4g} against {result.limit:.4g}"
        for result in shown
    )
