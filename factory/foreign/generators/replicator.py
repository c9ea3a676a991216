"""Omniverse Replicator's basic writer, as in Isaac Sim."""

import re
from typing import Any

from framegate.factory.foreign.generators.listing import (
    NO_LENS,
    Listing,
    Recognised,
    colour,
    present,
)
from framegate.factory.foreign.readers.boxes import replicator_class
from framegate.factory.foreign.sections import MAX_CLASSES

_NO_OBJECT = ("BACKGROUND", "UNLABELLED", "INVALID")
_MOST_FRAMES_FOR_CLASSES = 5000


def _names(listing: Listing, stem: str) -> tuple[dict[Any, str], bool]:
    """By colour or by id; and whether that holds for all frames, each of which lists its own."""
    files, names, holds = listing.all(rf"{stem}_[\d_]+\.json"), dict[Any, str](), True
    for file in files[:_MOST_FRAMES_FOR_CLASSES]:
        for key, labels in listing.document(file.string).items():
            numbers = list(map(int, re.findall(r"\d+", key)))
            name = labels if isinstance(labels, str) else replicator_class(labels)
            name = "background" if name in _NO_OBJECT else name
            holds &= names.setdefault(colour(*numbers) if numbers[1:] else numbers[0], name) == name
    return names, holds and len(files) <= _MOST_FRAMES_FOR_CLASSES and len(names) <= MAX_CLASSES


def basic_writer(listing: Listing) -> Recognised | None:
    """With several cameras, each has a folder, and in it one for each annotator."""
    about = listing.first(r"metadata\.txt")
    if not (
        (image := listing.first(r"rgb_[\d_]+\.(\w+)"))
        and (about or listing.first(r"\w+_(labels|mapping|params)_[\d_]+\.json"))
    ):
        return None

    def files(name: str, suffix: str, **keys: Any) -> dict[str, Any] | None:
        found = listing.first(rf"({name}/)?{name}_[\d_]+\.{suffix}")
        pattern = f"**/{found[1] or ''}{name}_{{frame}}.{suffix}" if found else None
        return {"files": pattern} | present(keys) if pattern else None

    classes, holds = _names(listing, "semantic_segmentation_labels")
    boxed, _ = _names(listing, "bounding_box_2d_(?:tight|loose)_labels")
    holds &= set(boxed.values()) <= set(classes.values())
    things, _ = _names(listing, "instance_segmentation_mapping")
    background = [value for value, name in things.items() if name == "background"] or [0]
    stated = listing.first(r"camera_params_[\d_]+\.json")
    lens = listing.document(stated.string) if stated else {}
    view = {"column_major": True, "maps": "camera_from_world", "axes": "opengl"}
    camera = lens.get("cameraModel") == "pinhole" and {
        "intrinsics": files("camera_params", "json", key="cameraProjection", form="opengl"),
        "pose": files(
            "camera_params",
            "json",
            key="cameraViewTransform",
            unit_m=lens.get("metersPerSceneUnit"),
            **view,
        ),
    }
    layout = {
        "image": files("rgb", image[1]),
        "depth": files("distance_to_image_plane", "npy", meaning="planar")
        or files("distance_to_camera", "npy", meaning="range"),
        "semantic": holds and files("semantic_segmentation", "png", classes=classes),
        "instance": files("instance_segmentation", "png", background=background),
        "normal": files("normals", "png", axes="world" if camera else None),
        "boxes": files("bounding_box_2d_tight", "npy", format="replicator")
        or files("bounding_box_2d_loose", "npy", format="replicator", amodal=True),
        "camera": camera,
    }
    return Recognised(
        "Omniverse Replicator", present(layout), [NO_LENS] * bool(layout["depth"] and not camera)
    )
