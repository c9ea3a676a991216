"""Checks a folder: list it, judge it in batches, then judge what spans the batches."""

import difflib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from framegate.factory.config.yamlfile import Places
from framegate.factory.foreign import results
from framegate.factory.foreign.batches import FolderJob, Judged
from framegate.factory.foreign.conventions import with_convention
from framegate.factory.foreign.describing import Described, describe
from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import Entry, Flaw, index_folder
from framegate.factory.foreign.joins import JOINS, join
from framegate.factory.foreign.layout import Layout
from framegate.factory.foreign.results import LAWS
from framegate.factory.reports.pages.grid import Grid
from framegate.factory.run.workers import STALL_S, Advance, core_count, in_process, on_local_workers
from framegate.gate.errors import InputError
from framegate.gate.verdict import Verdict

Progress = Callable[[int], AbstractContextManager[Advance]]  # given the count of frames

CLAUSES = ["files", *LAWS, *JOINS]

_MOST_NAMED = 20  # files that cannot be read


@dataclass
class FolderCheck:
    """All that a check found. A frame's number is its place in `entries`."""

    described: Described
    folder: Folder
    entries: list[Entry]
    verdict: Verdict
    flaws: list[Flaw]
    unread: list[str]
    grid: Grid  # of the clauses that judge a batch by itself

    @property
    def failing_files(self) -> list[str]:
        return list(dict.fromkeys(flaw.file for flaw in self.flaws))


def check_folder(
    layout_path: str | Path,
    *,
    settings: Sequence[str] = (),
    require: Sequence[str] = (),
    workers: int | None = None,
    progress: Progress = lambda _: nullcontext(lambda _: None),
) -> FolderCheck:
    """Judge the frames that a layout describes, or a known generator's folder. It only reads."""
    described = describe(Path(layout_path), settings)
    layout = described.layout
    _check_names(layout, described.places, require)
    index = index_folder(layout, described.root, described.places)
    entries, folder = index.entries, Folder.open(layout, described.root.resolve(), index.entries)
    job = FolderJob(folder, entries)
    judged = _run(job, workers or core_count(), progress)

    flaws = index.flaws + [flaw for batch in judged for flaw in batch.flaws]
    unusable = [flaw for flaw in flaws if flaw.clause == "files"]
    flaws = [
        f._replace(detail=results.with_file_names(f.detail, entries)) if f.clause in LAWS else f
        for f in flaws
    ]
    answers = [results.counted("files", unusable, f"read {len(entries):,} frames")]
    answers += [
        with_convention(r, folder, entries) for r in results.combined(folder, judged, len(entries))
    ]
    for name, found in join(folder, entries, judged).items():
        answers += [
            results.skipped(name, found) if isinstance(found, str) else results.counted(name, found)
        ]
        flaws += [] if isinstance(found, str) else found
    answers = [results.in_file_terms(result, entries) for result in answers]
    answers = results.causes_first(answers + results.unmet(answers, require))
    verdict = Verdict(
        identity=xxh3_64_hexdigest(layout.model_dump_json(exclude={"root"}).encode()),
        digest=xxh3_64_hexdigest(b"".join(p.image.tobytes() for b in judged for p in b.prints)),
        first=0,
        stop=len(entries),
        passed=all(result.status != "fail" for result in answers),
        results=answers,
        splits=Counter(entry.split for entry in entries if entry.split),
        files={},
        tallies={},
        may_repeat=[],
    )
    flaws.sort(key=lambda flaw: -1 if flaw.frame is None else flaw.frame)
    grid = Grid(len(judged))
    for span, batch in zip(job.spans(), judged, strict=True):
        ran = (result for result in batch.results if result.status != "skipped")
        grid.add(span.start, span.stop, ran)
    return FolderCheck(described, folder, entries, verdict, flaws, index.unread, grid)


def _check_names(layout: Layout, places: Places, require: Sequence[str]) -> None:
    def unknown(name: str, known: list[str]) -> str:
        nearest = difflib.get_close_matches(name, known, n=1)
        return f"did you mean {nearest[0]}?" if nearest else f"they are {', '.join(known)}"

    for name in set(require) - set(CLAUSES):
        raise InputError(f"--require {name}: no such clause; {unknown(name, CLAUSES)}")
    for key, known in ("tolerances", LAWS), ("waive", LAWS + JOINS):
        for name in set(getattr(layout, key)) - set(known):
            raise places.error(
                (key,), f"{name} is not a clause that it takes; {unknown(name, known)}"
            )


def _run(job: FolderJob, workers: int, progress: Progress) -> list[Judged]:
    spans = job.spans()
    with progress(len(job.entries)) as advance:
        if workers == 1 or len(spans) == 1:
            judged = list(in_process(job, spans, advance))
        else:
            judged = list(on_local_workers(job, spans, advance, workers, STALL_S))
    if problems := list(dict.fromkeys(problem for batch in judged for problem in batch.unreadable)):
        more = [f"and {len(problems) - _MOST_NAMED:,} more"] * (len(problems) > _MOST_NAMED)
        heading = "There is no verdict, since some files cannot be read as the layout says:"
        raise InputError("\n  ".join([heading, *problems[:_MOST_NAMED], *more]))
    return judged
