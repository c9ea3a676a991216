"""Folders that tell what a file is only by a word in its path. CARLA's users pick the names."""

import re
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from framegate.factory.foreign.generators.listing import NO_LENS, Listing, Recognised, template
from framegate.factory.foreign.patterns import Pattern

# The first that matches decides.
_WORDS = {
    "instance": {"instance", "instances", "insseg"},
    "semantic": {"semantic", "semantics", "semseg", "sem", "seg", "segmentation", "classes"},
    "depth": {"depth", "depths"},
    "image": {"rgb", "rgba", "image", "images", "img", "color", "colour"},
}
_PICTURE = r"[^/]*\d[^/]*\.(?:png|jpe?g|tiff?|exr|npy|pfm)"
_CANDIDATES = 200
_SKY_BEFORE_0_9_14 = 13
_OLDER_TAGS = [
    "unlabelled",
    "building",
    "fence",
    "other",
    "person",
    "pole",
    "road_line",
    "road",
    "sidewalk",
    "vegetation",
    "vehicle",
    "wall",
    "traffic_sign",
    "sky",
    "ground",
    "bridge",
    "rail_track",
    "guard_rail",
    "traffic_light",
    "static",
    "dynamic",
    "water",
    "terrain",
]


def _kind(path: str) -> str | None:
    words = set(re.findall("[a-z]+", path.lower()))
    return next((kind for kind, own in _WORDS.items() if words & own), None)


def _samples(listing: Listing) -> dict[str, str]:
    """One frame's file of each kind."""
    files = {kind: list[str]() for kind in _WORDS}
    for found in listing.all(_PICTURE):
        if kind := _kind(found.string):
            files[kind].append(found.string)
    if not files["image"]:
        return {}
    image = files["image"][0]
    return {
        kind: max(paths[:_CANDIDATES], key=lambda path: SequenceMatcher(None, image, path).ratio())
        for kind, paths in reversed(files.items())
        if paths
    }


def _patterns(samples: dict[str, str]) -> dict[str, dict[str, Any]]:
    """A folder that all kinds share becomes a field, and so does each number in a name."""
    folders = [PurePosixPath(path).parent.parts for path in samples.values()]
    shared = [
        name for name in folders[0] if not _kind(name) and all(name in own for own in folders)
    ]
    fields = {name: f"{{folder{n}}}" for n, name in enumerate(dict.fromkeys(shared), 1)}
    numbers = sorted(
        re.findall(r"\d+", PurePosixPath(samples["image"]).stem), key=len, reverse=True
    )
    for n, number in enumerate(dict.fromkeys(numbers)):
        fields.setdefault(number, f"{{number{n}}}" if n else "{frame}")
    parts = "|".join(map(re.escape, sorted(fields, key=len, reverse=True)))
    expression = re.compile(
        rf"(?<![^\W_])(?:{parts})(?![^\W_])|(?<!\d)(?:{'|'.join(numbers)})(?!\d)"
    )
    return {
        kind: {"files": expression.sub(lambda f: fields[f[0]], path)}
        for kind, path in samples.items()
    }


def _is_carla(listing: Listing, samples: dict[str, str]) -> bool:
    """Its depth is packed in three bytes and is never 0, and its tags are in red alone."""
    for kind in "depth", "semantic":
        if kind in samples:
            values = listing.pixels(samples[kind])
            if values.dtype != np.uint8 or values.ndim != 3 or values.shape[2] < 3:
                return False
            packed = (values[..., 0] != values[..., 1]).any() and values[..., :3].any(axis=2).all()
            return bool(packed if kind == "depth" else not values[..., 1:3].any())
    return False


def _tags(listing: Listing, samples: dict[str, str], classes: dict[int, str]) -> dict[int, str]:
    """Version 0.9.14 numbered them afresh. What has no depth, or tops the picture, tells which."""
    tags = listing.pixels(samples.get("semantic") or samples["instance"])[..., 0]
    far = listing.pixels(samples["depth"])[..., 2] == 255 if "depth" in samples else np.s_[:1]
    is_older = tags[far].size and np.bincount(tags[far].ravel()).argmax() == _SKY_BEFORE_0_9_14
    return dict(enumerate(_OLDER_TAGS)) if is_older else classes


def _carla(listing: Listing, samples: dict[str, str]) -> Recognised:
    usual, layout = template("carla"), _patterns(samples)
    if "depth" in layout:
        layout["depth"] = usual["depth"] | layout["depth"]
    if "instance" in layout:
        layout["instance"] |= {"channels": "RGB"}
    if files := layout.get("semantic") or layout.get("instance"):
        classes = _tags(listing, samples, usual["semantic"]["classes"])
        layout["semantic"] = {"files": files["files"], "channels": "R", "classes": classes}
    unstated = [
        "whether the road is level: add --set ground.classes=[road], with a camera.height_m"
    ]
    if not (sensors := listing.first(r"sensors\.yaml")):
        return Recognised("CARLA", layout, [NO_LENS, *unstated])
    stated = listing.document(sensors.string)  # as the SHIFT data set has it
    layout["camera"] = {"fov_deg": stated["image"]["fov"]}
    if len(heights := {view["location"][2] for view in stated["views"].values()}) == 1:
        layout["camera"]["height_m"] = heights.pop()
    if (
        listing.first(r"det_2d\.json")
        and "semantic" in layout
        and "folder1" in Pattern(layout["image"]["files"]).fields
    ):
        renamed = {"pedestrian": "person"} | dict.fromkeys(
            ("car", "truck", "bus", "motorcycle", "bicycle"), "vehicle"
        )
        layout["boxes"] = {
            "format": "scalabel",
            "files": "{folder1}/det_2d.json",
            "classes": renamed,
        }
        layout["boxes"] |= {"required_for": [], "amodal": True}
        unstated += [
            "what must have a box: add --set boxes.required_for=[person] --set boxes.min_pixels=N"
        ]
    return Recognised("CARLA", layout, unstated)


def by_names(listing: Listing) -> Recognised | None:
    if len(samples := _samples(listing)) < 2:
        return None
    if _is_carla(listing, samples):
        return _carla(listing, samples)
    unstated = [
        "what depth holds: add --set depth.meaning=planar or range, and --set depth.unit_m=METRES",
        NO_LENS,
    ]
    return Recognised("an unknown generator", _patterns(samples), unstated * ("depth" in samples))
