"""MOTChallenge: a folder for each sequence, with its images and the boxes of its tracks."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.writers.samples import Label, Sample, made

_PEDESTRIAN, _DISTRACTOR, _OCCLUDER = 1, 8, 9
_CLASSES = {"person": _PEDESTRIAN, "pedestrian": _PEDESTRIAN, "rider": 2, "bicycle": 4}
_CLASSES |= {"motorcycle": 5} | dict.fromkeys(("car", "truck", "bus"), 3)


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    """A sequence has no gaps, so a withheld frame cuts its clip in two."""
    name = f"framegate-{plan.short_name(split)}"
    runs = groupby(enumerate(samples), lambda at: (at[1].exported.clip, at[1].number - at[0]))
    with (made(folder / "seqmaps") / f"{name}.txt").open("w") as listing:
        listing.write("name\n")
        for _, run in runs:
            listing.write(_write_sequence(folder / name, (sample for _, sample in run)) + "\n")


def _write_sequence(parent: Path, samples: Iterator[Sample]) -> str:
    """Returns its name, which is its first frame's number."""
    rows, tracks = [], set()
    for time, sample in enumerate(samples, 1):
        folder = parent / f"{sample.number - time + 1:06d}"
        (made(folder / "img1") / f"{time:06d}.png").write_bytes(sample.png())
        rows += [row_of(time, label) for label in sample.labels]
        tracks |= {(int(label.row["instance"]), label.name) for label in sample.labels}
    rows.sort(key=lambda row: row[1::-1])  # by track, as in MOT17
    for name, table in ("gt", rows), ("classes", sorted(tracks)):
        lines = (",".join(map(str, row)) + "\n" for row in table)
        (made(folder / "gt") / f"{name}.txt").write_text("".join(lines))
    about = {
        "name": folder.name,
        "imDir": "img1",
        "frameRate": f"{sample.exported.rate_hz:g}",
        "seqLength": time,
        "imWidth": sample.width,
        "imHeight": sample.height,
        "imExt": ".png",
    }
    settings = "".join(f"{key}={value}\n" for key, value in about.items())
    (folder / "seqinfo.ini").write_text(f"[Sequence]\n{settings}")
    return folder.name


def row_of(time: int, label: Label) -> tuple[float, ...]:
    """TrackEval forgives a match with a distractor, but not one with a pedestrian flagged 0."""
    (left, top, right, bottom), kind = label.box, _CLASSES.get(label.name, _OCCLUDER)
    if label.ignored and kind == _PEDESTRIAN:
        kind = _DISTRACTOR
    box = left + 1, top + 1, right - left, bottom - top
    visibility = round(float(label.row["visible_fraction"]), 5)
    return time, int(label.row["instance"]), *box, int(not label.ignored), kind, visibility
