"""One result for each clause on a whole folder, in the layout's terms, with causes first."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from framegate.factory.foreign.batches import Judged
from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import Entry, Flaw
from framegate.gate.checks.causes import cause_in
from framegate.gate.clause import DISTANCES, Result
from framegate.gate.clauses import FOR_FOLDERS
from framegate.gate.judge import Tallies, add_tallies

LAWS = [clause.name for clause in FOR_FOLDERS]

# What these see is wrong in itself, and may well upset other clauses.
_PLAIN = ("files", "blank", "camera", "blend", "ids", "clipping", "precision")
# Their causes hold over many surfaces or steps, where another's may fit one plane in one frame.
_SUREST = ("flat", "mask", "outline", "silhouette", "reprojection")

# For each fact that a clause needs, how a layout gives it.
_TO_DECLARE = {
    "image": "`image`",
    "depth_mm": "`depth`, through a lens that is not wide",
    "normal": "`normal`",
    "a flow": "`flow`",
    "a clip": "`sequence`",
    "a trajectory": "`camera.pose`",
    "a second camera": "a camera in `rig`",
    "a lidar": "a lidar in `rig`",
    "tracks": "`tracks`",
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


def skipped(clause: str, reason: str) -> Result:
    return Result(clause, "run", "skipped", detail=reason)


def counted(clause: str, flaws: list[Flaw], covered: str = "") -> Result:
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


def _with_commonest_cause(result: Result, flaws: list[Flaw]) -> Result:
    """The frame that fails by most need not be one that shows why."""
    explained = [flaw for flaw in flaws if flaw.clause == result.clause and flaw.detail]
    explained.sort(key=lambda flaw: not result.detail.startswith(f"frame {flaw.frame}:"))
    kinds = [re.sub(r"[\d.]+", "", cause_in(flaw.detail)) for flaw in explained]
    for kind, count in Counter(filter(None, kinds)).most_common(1):
        if count >= len(kinds) / 3:
            flaw = explained[kinds.index(kind)]
            return replace(result, detail=f"frame {flaw.frame}: {flaw.detail}")
    return result


def combined(folder: Folder, judged: list[Judged], count: int) -> Iterator[Result]:
    """For each clause, its worst answer on a batch or on the whole, with all the failed frames."""
    tallies: Tallies = {}
    for batch in judged:
        tallies = add_tallies(tallies, batch.tallies)
    answers = folder.gate().judge_run(tallies, 0, count) + [
        r for batch in judged for r in batch.results
    ]
    flaws, waived = [flaw for batch in judged for flaw in batch.flaws], folder.waived
    for name in LAWS:
        own = [result for result in answers if result.clause == name]
        if name in waived or not own:
            yield skipped(name, waived.get(name, "no frame could be read"))
            continue
        result = replace(max(own, key=_closeness), frames=[n for one in own for n in one.frames])
        if result.status == "pass" and result.scope == "frame":
            telling = sum(batch.counts.get(name, 0) for batch in judged)
            result.detail = f"on the {telling:,} of {count:,} frames that could show a fault" * (
                telling < count
            )
        yield _with_commonest_cause(result, flaws)


def with_file_names(text: str, entries: list[Entry]) -> str:
    return re.sub(r"\bframe (\d+)", lambda match: entries[int(match[1])].name, text)


def in_file_terms(result: Result, entries: list[Entry]) -> Result:
    """Frames become file names, and missing facts become the layout's keys."""
    if result.status == "skipped" and result.detail.startswith("needs "):
        facts = result.detail.removeprefix("needs ").split(", ")
        return replace(result, detail=f"needs {'; '.join(_TO_DECLARE[fact] for fact in facts)}")
    return (
        replace(result, detail=with_file_names(result.detail, entries))
        if result.clause in LAWS
        else result
    )


def unmet(results: list[Result], require: Sequence[str]) -> list[Result]:
    unrun = [result.clause for result in results if result.status == "skipped"]
    if len(unrun) == len(results) - 1:
        detail = "no clause could run, and that is no pass"
    elif missed := [name for name in unrun if name in require]:
        detail = f"{', '.join(missed)} must run, but could not"
    else:
        return []
    return [Result("required", "run", "fail", detail=detail)]


def causes_first(results: list[Result]) -> list[Result]:
    """Failures come first, and among them the ones that say why."""

    def rank(result: Result) -> tuple[bool, bool, bool, bool]:
        if result.status != "fail":
            return True, True, True, True
        name = result.clause
        return False, name not in _PLAIN, not cause_in(result.detail), name not in _SUREST

    return sorted(results, key=rank)
