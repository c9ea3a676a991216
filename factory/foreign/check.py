"""Checks a folder: list it, judge it in batches, then judge what spans the batches."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from framegate.factory.config.yamlfile import Places, read_yaml
from framegate.factory.foreign.batches import FolderJob, Judged
from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import Entry, Flaw, index_folder
from framegate.factory.foreign.layout import Layout
from framegate.factory.foreign.patterns import fill
from framegate.factory.reports.pages.grid import Grid
from framegate.factory.run.workers import STALL_S, Advance, core_count, in_process, on_local_workers
from framegate.gate.checks import copies
from framegate.gate.clause import DISTANCES, Result
from framegate.gate.clauses import FOR_ALL_FRAMES, WITHOUT_A_RECORD
from framegate.gate.errors import InputError
from framegate.gate.judge import Tallies, add_tallies
from framegate.gate.verdict import Verdict

Progress = Callable[[int], AbstractContextManager[Advance]]  # given the count of frames

_LAWS = [clause.name for clause in FOR_ALL_FRAMES + WITHOUT_A_RECORD]
_JOINS = ["dup", "lineage", "near-copy"]
CLAUSES = ["files", *_LAWS, *_JOINS]

# For each fact that a clause needs, how a layout gives it.
_TO_DECLARE = {
    "image": "`image`",
    "depth_mm": "`depth`",
    DISTANCES: "`depth`",
    "semantic": "`semantic`",
    "instance": "`instance`",
    "mask": "`semantic` or `instance`",
    "classes": "`semantic.classes`",
    "objects": "`boxes`",
    "boxes_3d": "3D boxes, in the `kitti` format",
    "intrinsics": "`camera`",
    "camera": "`camera.pose` or `camera.height_m`",
    "ground": "`ground.classes`",
    "sky": "`sky.classes`",
    "sky_colour": "`sky.blue_over_red`",
    "sensor": "`sensor`",
    "lossless": "images that are not JPEG",
    "splits": "`split`, `splits` or `split_lists`",
    "lineage": "`lineage`",
}


@dataclass
class FolderCheck:
    """All that a check found. A frame's number is its place in `entries`."""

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
    require: Sequence[str] = (),
    workers: int | None = None,
    progress: Progress = lambda _: nullcontext(lambda _: None),
) -> FolderCheck:
    """Judge the frames that a layout describes. It only reads."""
    document = read_yaml(Path(layout_path))
    layout, places = document.validate(Layout), document.places
    _check_names(layout, places, require)
    root = Path(layout_path).parent / Path(layout.root).expanduser()
    if not root.is_dir():
        raise places.error(("root",), f"{root} is not a folder")
    index = index_folder(layout, root, places)
    entries, folder = index.entries, Folder.open(layout, root.resolve(), index.entries)
    job = FolderJob(folder, entries)
    judged = _run(job, workers or core_count(), progress)

    flaws = index.flaws + [flaw for batch in judged for flaw in batch.flaws]
    unusable = [flaw for flaw in flaws if flaw.clause == "files"]
    results = [_counted("files", unusable, f"read {len(entries):,} frames")]
    results += _combine(folder, judged, len(entries))
    for name, found in _join(folder, entries, judged).items():
        results.append(_skipped(name, found) if isinstance(found, str) else _counted(name, found))
        flaws += [] if isinstance(found, str) else found
    results = [_in_file_terms(result, entries) for result in results]
    results += _unmet(results, require)
    verdict = Verdict(
        identity=xxh3_64_hexdigest(layout.model_dump_json(exclude={"root"}).encode()),
        digest=xxh3_64_hexdigest(b"".join(p.image.tobytes() for b in judged for p in b.prints)),
        first=0,
        stop=len(entries),
        passed=all(result.status != "fail" for result in results),
        results=results,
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
    return FolderCheck(folder, entries, verdict, flaws, index.unread, grid)


def _check_names(layout: Layout, places: Places, require: Sequence[str]) -> None:
    def unknown(name: str, known: list[str]) -> str:
        nearest = difflib.get_close_matches(name, known, n=1)
        return f"did you mean {nearest[0]}?" if nearest else f"they are {', '.join(known)}"

    for name in set(require) - set(CLAUSES):
        raise InputError(f"--require {name}: no such clause; {unknown(name, CLAUSES)}")
    for key, known in ("tolerances", _LAWS), ("waive", _LAWS + _JOINS):
        for name in set(getattr(layout, key)) - set(known):
            raise places.error(
                (key,), f"{name} is not a clause that it takes; {unknown(name, known)}"
            )


def _run(job: FolderJob, workers: int, progress: Progress) -> list[Judged]:
    spans = job.spans()
    with progress(len(job.entries)) as advance:
        if workers == 1 or len(spans) == 1:
            return list(in_process(job, spans, advance))
        return list(on_local_workers(job, spans, advance, workers, STALL_S))


def _skipped(clause: str, reason: str) -> Result:
    return Result(clause, "run", "skipped", detail=reason)


def _counted(clause: str, flaws: list[Flaw], covered: str = "") -> Result:
    if not flaws:
        return Result(clause, "run", "pass", 0, 0, "files", covered)
    frames = sorted({flaw.frame for flaw in flaws if flaw.frame is not None})
    return Result(clause, "run", "fail", len(flaws), 0, "files", str(flaws[0]), frames)


def _closeness(result: Result) -> tuple[int, float]:
    """How near a result came to failing, or how far past that it went."""
    rank = ("skipped", "pass", "fail").index(result.status)
    if result.measured is None or result.limit is None:
        return rank, math.inf
    return rank, result.measured - result.limit


def _combine(folder: Folder, judged: list[Judged], count: int) -> Iterable[Result]:
    """For each clause, its worst answer on a batch or on the whole, with all the failed frames."""
    gate = folder.gate()
    tallies: Tallies = {}
    for batch in judged:
        tallies = add_tallies(tallies, batch.tallies)
    answers = gate.judge_run(tallies, 0, count) + [r for batch in judged for r in batch.results]
    for name in _LAWS:
        own = [result for result in answers if result.clause == name]
        if name in folder.waived or not own:
            yield _skipped(name, folder.waived.get(name, "no frame could be read"))
            continue
        frames = [frame for result in own for frame in result.frames]
        yield replace(max(own, key=_closeness), frames=frames)


def _join(
    folder: Folder, entries: list[Entry], judged: list[Judged]
) -> dict[str, list[Flaw] | str]:
    """For each clause across frames, its flaws, or why it is skipped."""
    layout = folder.layout
    read = [entries[number] for batch in judged for number in batch.numbers]
    splits = np.unique([entry.split or "" for entry in read], return_inverse=True)[1]
    parts = [prints for batch in judged for prints in batch.prints]

    def prints() -> copies.Prints:
        return copies.Prints(*map(np.concatenate, zip(*parts, strict=True)))

    def lineage() -> list[copies.Match]:
        return copies.straddles([fill(layout.lineage or "", e.fields) for e in read], splits)

    def named(entry: Entry) -> str:
        return f"{entry.name} ({entry.split})" if entry.split else entry.name

    image = {"image": layout.image}
    split = {"splits": layout.split or layout.splits or layout.split_lists}
    joins: dict[str, tuple[dict[str, object], str, Callable[[], list[copies.Match]]]] = {
        "dup": ({**image}, "has the image of", lambda: copies.repeats(prints())),
        "lineage": ({**split, "lineage": layout.lineage}, "has the lineage of", lineage),
        "near-copy": (
            {**image, **split},
            "is a near-copy of",
            lambda: copies.near_copies(prints(), splits),
        ),
    }
    found: dict[str, list[Flaw] | str] = {}
    for name, (needs, says, find) in joins.items():
        if missing := [fact for fact, given in needs.items() if not given]:
            found[name] = f"needs {', '.join(missing)}"
        elif name in folder.waived or not read:
            found[name] = folder.waived.get(name, "no frame could be read")
        elif "splits" in needs and not splits.any():
            found[name] = "all frames are in one split"
        else:
            pairs = [(read[one], read[other]) for one, other in find()]
            found[name] = [Flaw(a.name, name, f"{says} {named(b)}", a.number) for a, b in pairs]
    return found


def _in_file_terms(result: Result, entries: list[Entry]) -> Result:
    """Frames become file names, and missing facts become the layout's keys."""
    if result.status == "skipped" and result.detail.startswith("needs "):
        facts = result.detail.removeprefix("needs ").split(", ")
        return replace(result, detail=f"needs {'; '.join(_TO_DECLARE[fact] for fact in facts)}")
    if result.clause in _LAWS:
        detail = re.sub(r"\bframe (\d+)", lambda match: entries[int(match[1])].name, result.detail)
        return replace(result, detail=detail)
    return result


def _unmet(results: list[Result], require: Sequence[str]) -> list[Result]:
    skipped = [result.clause for result in results if result.status == "skipped"]
    if len(skipped) == len(CLAUSES) - 1:
        detail = "no clause could run, and that is no pass"
    elif missed := [name for name in skipped if name in require]:
        detail = f"{', '.join(missed)} must run, but could not"
    else:
        return []
    return [Result("required", "run", "fail", detail=detail)]
