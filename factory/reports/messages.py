"""Verdicts in words."""

import os
import shlex
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from framegate.factory.run.plugins import BUILT_IN
from framegate.factory.store.batches import batch_name
from framegate.factory.store.locations import Location
from framegate.factory.store.release import QUARANTINE
from framegate.gate.clause import Result
from framegate.gate.verdict import Verdict

_MOST_FRAMES = 8


def shortest(path: Location) -> str:
    """A path as someone in the current folder would type it."""
    return min(os.path.relpath(path), str(path), key=len) if isinstance(path, Path) else str(path)


def list_frames(frames: Sequence[int]) -> str:
    more = f" and {len(frames) - _MOST_FRAMES} more" if len(frames) > _MOST_FRAMES else ""
    return f"frame{'s' * (len(frames) > 1)} {', '.join(map(str, frames[:_MOST_FRAMES]))}{more}"


def describe_failure(result: Result, first: int, stop: int) -> str:
    """The clause, the frames, and what was measured against what limit."""
    if result.frames:
        where = list_frames(result.frames)
    elif result.scope == "run":
        where = f"the run so far, frames 0 to {stop - 1}"
    else:
        where = f"frames {first} to {stop - 1} together"
    text = f"{result.clause} failed on {where}"
    if result.measured is not None and result.limit is not None:
        text += f": measured {result.measured:.4g} against a limit of {result.limit:.4g}"
        text += f" ({result.unit})" if result.unit else ""
    return f"{text}\n    {result.detail}" if result.detail else text


def frames_to_show(verdict: Verdict, most: int) -> list[int]:
    """A frame of each failed clause in turn: the one that it describes, then those that it marks.

    A pooled clause blames no frame, so the batch's first ones may have to stand for it.
    """
    blamed = (
        [number for number in r.frames if r.detail.startswith(f"frame {number}:")]
        + [mark[0] for mark in r.marks]
        + r.frames[:most]
        for r in verdict.failures
    )
    batch = range(verdict.first, verdict.stop)
    in_turn = (number for turn in zip_longest(*blamed) for number in turn if number is not None)
    return ([number for number in dict.fromkeys(in_turn) if number in batch] or [*batch[:2]])[:most]


def describe_failures(verdict: Verdict) -> str:
    failures = (describe_failure(r, verdict.first, verdict.stop) for r in verdict.failures)
    heading = f"The gate refused frames {verdict.first} to {verdict.stop - 1}:"
    return "\n  ".join([heading, *failures])


def describe_refusal(verdict: Verdict, folder: Location, renderer: str) -> str:
    (frame,) = frames_to_show(verdict, 1)
    command = ["framegate", "show", shortest(folder), str(frame), "--out", f"frame-{frame}.png"]
    command += [] if renderer == BUILT_IN else ["--renderer", renderer]
    return "\n".join(
        [
            describe_failures(verdict),
            f"  The batch is kept in {shortest(folder / QUARANTINE / batch_name(verdict.first))}",
            f"  To see it: {shlex.join(command)}",
        ]
    )
