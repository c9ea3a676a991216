"""Reads MOTChallenge sequences, from the list of them as TrackEval does."""

import configparser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require

# MOT17's numbers. 9 is an occluder, which stands for every other class.
_NUMBERS = {"person": 1, "pedestrian": 1, "rider": 2, "car": 3, "truck": 3, "bus": 3}
_NUMBERS |= {"bicycle": 4, "motorcycle": 5}
_DISTRACTOR = 8


def read(folder: Path, split: str) -> Iterator[Found]:
    listing = folder / "seqmaps" / f"framegate-{split}.txt"
    if split == "validation" and not listing.exists():
        listing = listing.with_stem("framegate-val")
    heading, *names = listing.read_text().split()
    require(heading == "name", f"{listing.name} has no heading, so its first sequence is lost")
    for name in names:
        yield from _sequence(folder / listing.stem / name)


def _sequence(folder: Path) -> Iterator[Found]:
    parser = configparser.ConfigParser()
    try:
        parser.read_string((folder / "seqinfo.ini").read_text())
    except configparser.Error as error:
        raise ValueError(f"the seqinfo.ini of {folder.name} cannot be read: {error}") from None
    about, things = parser["Sequence"], _things(folder / "gt")
    times = list(numbers_in(folder / about["imDir"], "", about["imExt"]))
    require(times == list(range(1, int(about["seqLength"]) + 1)), "seqLength is not its images'")
    require(things.keys() <= set(times), f"{folder.name} has boxes in a frame that it has not")
    for time in times:
        image = pixels_of(folder / about["imDir"] / f"{time:06d}{about['imExt']}")
        found = Found(int(about["name"]) + time - 1, {"image": image}, things[time])
        found.listed_size = int(about["imWidth"]), int(about["imHeight"])
        found.more = {"rate_hz": float(about["frameRate"]), "time": time}
        yield found


def _things(folder: Path) -> dict[int, list[Thing]]:
    """By frame."""
    names, things = defaultdict(list), defaultdict(list)
    for track, name in (line.split(",") for line in (folder / "classes.txt").read_text().split()):
        names[int(track)].append(name)
    for line in (folder / "gt.txt").read_text().split():
        *whole, visibility = line.split(",")
        time, number, left, top, width, height, counts, kind = map(int, whole)
        require(counts or kind != 1, "TrackEval would count a match with an ignored pedestrian")
        kind = 1 if kind == _DISTRACTOR and not counts else kind
        classes = [name for name in names[number] if _NUMBERS.get(name, 9) == kind]
        require(classes, f"track {number} is of MOT's class {kind}, but is listed as another")
        thing = Thing(classes, [left - 1, top - 1, left - 1 + width, top - 1 + height], not counts)
        thing.columns = {"instance": number, "visible_fraction": float(visibility)}
        thing.within = {"visible_fraction": 1e-5}
        things[time].append(thing)
    return things


def differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    if abs(found.more["rate_hz"] / (exported.rate_hz or 1) - 1) > 1e-5:
        yield "its frame rate is not the clip's"
    if found.more["time"] > exported.step + 1:
        yield "its sequence began before its clip"
