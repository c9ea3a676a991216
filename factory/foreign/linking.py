"""Makes a frame's table of objects from boxes that do not say which id they belong to."""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from framegate.factory.foreign.readers.boxes import Box
from framegate.factory.foreign.readers.errors import FileError
from framegate.gate.checks.assumptions import Assumptions
from framegate.renderer.frame import Array, Frame

_OBJECT = np.dtype(
    [
        *(("instance", "u2"), ("label", "u1"), ("box", "f8", 4), ("visible", "?")),
        *(("centre_m", "f8", 3), ("size_m", "f8", 3)),
    ]
)


def objects_of(
    frame: Frame, boxes: list[Box], labels: dict[str, int], assumptions: Assumptions
) -> Array:
    """A row for each box, and for each id that is too small or of the wrong class to need one."""
    if len(boxes) >= 2**12:
        raise FileError(f"has {len(boxes)} boxes for one frame; the limit is {2**12 - 1}")
    rows = np.zeros(len(boxes), _OBJECT)
    for row, box in zip(rows, boxes, strict=True):
        if labels and box.name not in labels:
            raise FileError(
                f"has a box of class {box.name!r}, which is not in semantic.classes; "
                "say which it is in boxes.classes"
            )
        row["label"], row["box"], row["visible"] = labels.get(box.name, 0), box.sides, True
        row["centre_m"], row["size_m"] = box.centre_m, box.size_m
    if frame.instance is None:
        rows["instance"] = np.arange(len(rows)) + 1
        return rows
    things, pixels = _things(frame.instance, frame.semantic)
    boxed, matched = _match(rows, things, assumptions.amodal, by_class=bool(labels))
    spare = np.setdiff1d(np.arange(1, len(things) + len(rows) + 1), things["instance"])
    rows["instance"] = spare[: len(rows)]
    rows["instance"][boxed] = things["instance"][matched]
    if not labels:
        rows["label"][boxed] = things["label"][matched]
    things["visible"] = pixels >= assumptions.boxed_from_pixels
    if assumptions.amodal:  # hidden things keep their boxes
        rows["visible"] = False
        rows["visible"][boxed] = things["visible"][matched]
    exempt = ~things["visible"]
    if assumptions.countable or not assumptions.every_id_boxed:
        exempt |= ~np.isin(things["label"], list(assumptions.countable))
    exempt[matched] = False
    return np.concatenate([rows, things[exempt]])


def _things(instance: Array, semantic: Array | None) -> tuple[Array, Array]:
    """Each id's own box and commonest class, and its count of pixels."""
    ids = np.flatnonzero(np.bincount(instance.ravel())[1:]) + 1
    extents = ndimage.find_objects(instance)
    things, pixels = np.zeros(len(ids), _OBJECT), np.zeros(len(ids), int)
    for position, number in enumerate(ids):
        down, across = extent = extents[number - 1]
        own, thing = instance[extent] == number, things[position]
        thing["instance"], thing["box"] = number, (across.start, down.start, across.stop, down.stop)
        if semantic is not None:
            thing["label"] = np.bincount(semantic[extent][own]).argmax()
        pixels[position] = own.sum()
    return things, pixels


def _match(rows: Array, things: Array, amodal: bool, by_class: bool) -> tuple[Array, Array]:
    """Pairs of a box and a thing that touch, with the least misfit over all."""
    given, own = rows["box"][:, None], things["box"][None]
    inside = (own - given) * [1, 1, -1, -1]
    costs = np.sqrt(np.abs(inside).sum(axis=2))  # concave, so that exact pairs are never broken up
    if amodal:
        costs += 100 * np.maximum(-inside - 0.5, 0).sum(axis=2)
    if by_class:
        costs += (0.1 + 100 * amodal) * (rows["label"][:, None] != things["label"])
    apart = ((given[..., :2] > own[..., 2:]) | (given[..., 2:] < own[..., :2])).any(axis=2)
    # Each box may also stay alone, which costs more than any likely pair.
    alone = np.full((len(rows), len(rows)), 99.0)
    boxed, matched = linear_sum_assignment(np.hstack([np.where(apart, 1e9, costs), alone]))
    return boxed[matched < len(things)], matched[matched < len(things)]
