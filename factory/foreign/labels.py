"""One frame's masks and boxes, read as a layout says."""

import numpy as np

from framegate.factory.foreign import decoding
from framegate.factory.foreign.index import Entry
from framegate.factory.foreign.layout import Layout
from framegate.factory.foreign.linking import objects_of
from framegate.factory.foreign.painting import Painted, painted_boxes
from framegate.factory.foreign.patterns import Pattern, fill
from framegate.factory.foreign.readers.boxes import Annotated, Box, read_own
from framegate.factory.foreign.readers.errors import ContentError, blaming
from framegate.factory.foreign.sections import Boxes, Instance
from framegate.factory.foreign.views import View
from framegate.gate.checks.assumptions import Assumptions
from framegate.renderer.frame import Frame


def _painted(view: View, entry: Entry, layout: Instance, size: tuple[int, ...]) -> Painted:
    masks = []
    for file in entry.masks:
        with blaming(file):
            values = view.values(entry, "instance", size, file)
            rows, columns = np.nonzero(decoding.decode_mask(values, layout))
            masks.append((rows, columns))
    return Painted.of(masks, size[1], size[0])


def _boxes(view: View, entry: Entry, layout: Boxes, size: tuple[int, ...]) -> list[Box]:
    annotated, (height, width) = entry.annotated or Annotated([]), size
    if "boxes" in entry.files and not layout.shared:
        key = layout.key and fill(layout.key, entry.fields)
        annotated = read_own(view.root / entry.files["boxes"], key, layout, width, height)
    if annotated.size and annotated.size != (width, height):
        given = "x".join(map(str, annotated.size))
        raise ContentError(f"gives the image as {given}, but it is {width}x{height}")
    return [box._replace(name=layout.classes.get(box.name, box.name)) for box in annotated.boxes]


def add_labels(
    frame: Frame, view: View, entry: Entry, size: tuple[int, ...], assumptions: Assumptions
) -> dict[int, str]:
    """Returns what the files call each id."""
    layout, tracks, painted = view.layout, dict[int, str](), None
    assert isinstance(layout, Layout)
    if layout.semantic:
        with blaming(entry.files["semantic"]):
            values = view.values(entry, "semantic", size)
            frame.semantic = decoding.decode_semantic(values, layout.semantic)
    if layout.instance and layout.instance.per_object:
        painted = _painted(view, entry, layout.instance, size)
        frame.instance, pattern = painted.ids, Pattern(layout.instance.files)
        tracks = {n: pattern.fields_of(file)["object"] for n, file in enumerate(entry.masks, 1)}
    elif layout.instance:
        with blaming(entry.files["instance"]):
            values = view.values(entry, "instance", size)
            frame.instance, tracks = decoding.decode_instance(values, layout.instance)
    if not layout.boxes:
        return tracks
    with blaming(entry.files.get("boxes", entry.name)):
        boxes = _boxes(view, entry, layout.boxes, size)
        if layout.boxes.masks:
            frame.instance, boxes = painted_boxes(boxes, size[1], size[0])
        elif painted:
            boxes = painted.fitted_to_nearest(boxes)
        frame.objects = objects_of(
            frame, boxes, decoding.class_labels(layout.semantic), assumptions
        )
    ids = frame.objects["instance"].tolist()
    return tracks or {n: box.track for n, box in zip(ids, boxes, strict=False) if box.track}
