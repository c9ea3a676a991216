"""The table of objects follows from the masks, and the masks hold only known values."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.alignment.edges import interior
from framegate.gate.checks.assumptions import UNKNOWN
from framegate.gate.checks.boxes import boxes_against_classes, describe_box
from framegate.gate.checks.scan import pixel, scan_of
from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.frame import Array

_SINGLE = 1e-6  # a fraction's rounding to single precision, several times over


class _Rule(NamedTuple):
    broken: Array  # by row of `objects`
    says: Callable[[int], str]


def _row_rules(evidence: Evidence, seen: Array, owners: Array) -> Iterator[_Rule]:
    rows, declared = evidence.objects.rows, evidence.declared
    fields, pixels = rows.dtype.names or (), seen["pixels"]
    keys = owners << 16 | rows["instance"]
    order = np.argsort(keys, kind="stable")
    repeated = np.zeros(len(rows), bool)
    repeated[order[:-1]] = np.diff(keys[order]) == 0
    yield _Rule(repeated, lambda _: "shares its id with another row")
    yield _Rule(rows["instance"] == 0, lambda _: "has the id that means no object")
    if "semantic" in declared.provides:
        other_class = seen["other_class"]
        yield _Rule(other_class > 0, lambda i: f"has {other_class[i]} pixels of another class")
    boxes = np.column_stack([seen[side] for side in ("left", "top", "right", "bottom")])
    inside = (boxes - rows["box"]) * [1, 1, -1, -1]
    off = -inside * (pixels > 0)[:, None] if declared.assumptions.amodal else np.abs(inside)
    yield _Rule(
        ~(off <= declared.precision.box_px).all(axis=1),
        lambda i: (
            f"has the box {describe_box(rows['box'][i])}, but "
            + (f"its mask's is {describe_box(boxes[i])}" if pixels[i] else "no pixel in the mask")
        ),
    )
    if "pixels" in fields:
        yield _Rule(
            rows["pixels"] != pixels,
            lambda i: f"counts {rows['pixels'][i]} pixels, but its mask has {pixels[i]}",
        )
    if "visible" in fields:
        program = declared.program
        least = (
            program.labels.visible_min_pixels if program else declared.assumptions.boxed_from_pixels
        )
        yield _Rule(
            rows["visible"] != (pixels >= least),
            lambda i: (
                f"has {pixels[i]} pixels and is given as {'' if rows['visible'][i] else 'not '}"
                f"visible, but the declared threshold is {least}"
            ),
        )


def _amodal_rules(rows: Array, pixels: Array, size: tuple[int, ...]) -> Iterator[_Rule]:
    """What is seen of an object is a part of the whole."""
    fields = set(rows.dtype.names or ())
    if "amodal_pixels" in fields:
        whole = rows["amodal_pixels"]
        yield _Rule(whole < pixels, lambda i: f"shows {pixels[i]} of its {whole[i]} pixels")
        if "visible_fraction" in fields:
            fraction = rows["visible_fraction"]
            yield _Rule(
                ~(np.abs(fraction * whole - pixels) <= _SINGLE * whole),
                lambda i: f"has visible_fraction {fraction[i]:g}, not {pixels[i]} / {whole[i]}",
            )
    if "amodal_box" in fields:
        box = rows["amodal_box"].astype(float)
        # It is of the exact outline, and a rasteriser snaps that.
        outside = ((box - rows["box"]) * [1, 1, -1, -1] > 1).any(axis=1) & (pixels > 0)
        yield _Rule(outside, lambda i: f"is seen outside its amodal box {describe_box(box[i])}")
        if "truncation" in fields:
            cut = np.clip(box, 0, size[::-1] * 2)
            areas = [np.prod(sides[:, 2:] - sides[:, :2], axis=1) for sides in (cut, box)]
            due = 1 - areas[0] / np.maximum(areas[1], 1)
            yield _Rule(
                ~(np.abs(rows["truncation"] - due) <= _SINGLE) & (areas[0] > 0),
                lambda i: f"has truncation {rows['truncation'][i]:g}, not {due[i]:g}",
            )


def _label(evidence: Evidence) -> Reading:
    if "instance" not in evidence.declared.provides:
        return boxes_against_classes(evidence)
    maps = evidence.stack.maps
    objects = evidence.objects
    assumptions = evidence.declared.assumptions
    found = scan_of(evidence, "instance", *{"semantic"} & evidence.declared.provides)
    owners = objects.owners()
    rules = list(_row_rules(evidence, found.seen, owners))
    rules += _amodal_rules(objects.rows, found.seen["pixels"], maps["instance"].shape[1:])
    wrong = np.flatnonzero(np.any([rule.broken for rule in rules], axis=0))
    counts = np.bincount(owners[wrong], minlength=len(evidence.stack))
    unlisted, unnumbered = found.unlisted["value"] > 0, found.unnumbered["value"] > 0
    where = np.where(unlisted[:, None], pixel(found.unlisted), pixel(found.unnumbered))
    box = objects.rows["box"][wrong[::-1]]
    where[owners[wrong[::-1]]] = (box[:, :2] + box[:, 2:]) // 2

    def explain(position: int) -> str:
        column, row = where[position]
        if counts[position]:
            first = wrong[owners[wrong] == position][0]
            thing = objects.rows[first]
            says = next(rule.says(first) for rule in rules if rule.broken[first])
            return f"{assumptions.name(thing['label'])} {thing['instance']} {says}"
        if unlisted[position]:
            return f"id {maps['instance'][position, row, column]} at ({column}, {row}) has no box"
        name = assumptions.name(maps["semantic"][position, row, column])
        return f"{name} at ({column}, {row}) has no instance id"

    return Reading((counts + unlisted + unnumbered).astype(float), explain, where)


def _ids(evidence: Evidence) -> Reading:
    found = scan_of(evidence, "semantic").unknown

    def explain(position: int) -> str:
        count, column, row = found[position].item()
        labels = evidence.stack.maps["semantic"][position]
        known = np.isin(labels, list(evidence.declared.assumptions.names))
        # A filter leaves its blends on outlines, so few of them have four neighbours alike.
        blended = count > 4 and not (interior(labels) & ~known).any()
        value = f" of value {labels[row, column]}" if labels[row, column] < UNKNOWN else ""
        return f"{count:.0f} pixels, such as ({column}, {row}){value}, are of no known class" + (
            "; they all lie on outlines, so the mask was anti-aliased, resized or compressed"
            if blended
            else ""
        )

    return Reading(found["value"], explain, pixel(found))


LABEL = FrameClause(
    "label",
    "Each id has one row, whose class, box, pixel count and visible flag follow from the masks.",
    frozenset({"mask", "objects"}),
    Tolerance(0, "objects", "exact"),
    _label,
)
IDS = FrameClause(
    "ids",
    "Every pixel is of a known class, never a blend of two.",
    frozenset({"semantic", "classes"}),
    Tolerance(0, "pixels", "exact"),
    _ids,
)
