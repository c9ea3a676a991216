"""Unity Perception's SOLO format. Each frame's JSON names its files."""

import re
from typing import Any

from framegate.factory.foreign.generators.listing import Listing, Recognised, colour, present
from framegate.factory.foreign.sections import MAX_CLASSES

_FRAME = "**/step{step}."
_MOST_FRAMES_FOR_CLASSES = 500


def _annotations(capture: dict[str, Any]) -> dict[str, Any]:
    """The first of each kind."""
    return {
        re.sub(r".*\.|Annotation", "", annotation["@type"]): annotation
        for annotation in reversed(capture.get("annotations", ()))
    }


def _classes(listing: Listing, files: list[str]) -> dict[str, str]:
    """A frame lists only the colours in view. They are of use if the boxes have the same names."""
    classes, boxed = {"#000000": "background"}, set()
    for file in files:
        annotations = _annotations(listing.document(file)["captures"][0])
        for row in annotations.get("SemanticSegmentation", {}).get("instances", ()):
            if classes.setdefault(colour(*row["pixelValue"]), row["labelName"]) != row["labelName"]:
                return {}
        boxed |= {
            row["labelName"] for row in annotations.get("BoundingBox2D", {}).get("values", ())
        }
    return classes if len(classes) <= MAX_CLASSES and boxed <= set(classes.values()) else {}


def solo(listing: Listing) -> Recognised | None:
    if not (frames := listing.all(r"step(\d+)\.frame_data\.json")):
        return None
    capture, *others = listing.document(frames[0].string)["captures"]
    annotations, data = _annotations(capture), _FRAME + "frame_data.json"

    def files(described: dict[str, Any] | None, **keys: Any) -> dict[str, Any] | None:
        ending = (described or {}).get("filename", "").partition(".")[2]
        exists = ending and listing.first(rf"step\d+\.{re.escape(ending)}")
        return {"files": _FRAME + ending} | present(keys) if exists else None

    # The labeller measured only range until it had this choice.
    strategy = annotations.get("Depth", {}).get("measurementStrategy", "Range")
    names = [frame.string for frame in frames]
    classes = _classes(listing, names) if len(names) <= _MOST_FRAMES_FOR_CLASSES else {}
    is_pinhole, moves = capture["projection"] == "Perspective", len({f[1] for f in frames}) > 1
    layout = {
        "image": files(capture),
        "depth": is_pinhole
        and files(
            annotations.get("Depth"),
            channels="R",
            meaning="range" if strategy == "Range" else "planar",
        ),
        "semantic": files(annotations.get("SemanticSegmentation"), classes=classes),
        "instance": files(annotations.get("InstanceSegmentation"), background=["#000000"]),
        "boxes": "BoundingBox2D" in annotations
        and {"format": "unity", "files": data, "key": capture["id"]},
        "camera": is_pinhole
        and {
            "intrinsics": {"files": data, "key": "captures.0.matrix", "form": "opengl"},
            "pose": {
                "files": data,
                "position": "captures.0.position",
                "quaternion": "captures.0.rotation",
                "axes": "unity",
            },
        },
        "lineage": "**/",
        "sequence": moves and "**/",
    }
    layout["tracks"] = moves and bool(layout["instance"])
    if layout["boxes"] and not (classes or layout["instance"]):
        layout["semantic"] = None  # the boxes could not be compared with it
    unstated = [f"how to check the camera {other['id']}: write a layout for it" for other in others]
    return Recognised("Unity Perception (SOLO)", present(layout), unstated)
