"""Boxes by themselves, against a class map alone, and in 3D against depth."""

import numpy as np

from framegate.gate.checks.each import Finding, each_frame
from framegate.gate.clause import NOTHING, Evidence, FrameClause, Tolerance
from framegate.renderer.frame import Array


def describe_box(box: Array) -> str:
    return f"[{', '.join(f'{side:.6g}' for side in box)}]"


def _fits(box: Array, mask: Array, slack_px: float) -> bool:
    """Whether every side of the box touches the mask."""
    left, top = np.maximum(np.ceil(box[:2] - slack_px), 0).astype(int)
    right, bottom = np.maximum(np.floor(box[2:] + slack_px), 0).astype(int)
    rows, columns = np.nonzero(mask[top:bottom, left:right])
    if not len(rows):
        return False
    tight = np.add([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], [left, top] * 2)
    return bool((np.abs(tight - box) <= slack_px).all())


@each_frame
def boxes_against_classes(evidence: Evidence, position: int) -> Finding:
    """With no ids, a box must fit pixels of its class, and the boxes must cover the class."""
    from scipy import ndimage

    assumptions, slack_px = evidence.declared.assumptions, evidence.declared.precision.box_px
    semantic, things = evidence.stack.maps["semantic"][position], evidence.objects.of(position)
    wrong = []
    for label in sorted(assumptions.countable | set(things["label"].tolist())):
        mask, name = semantic == label, assumptions.name(label)
        uncovered = mask.copy()
        for box in things["box"][things["label"] == label]:
            left, top = np.maximum(np.floor(box[:2] - slack_px + 0.5), 0).astype(int)
            right, bottom = np.maximum(np.ceil(box[2:] + slack_px - 0.5), 0).astype(int)
            uncovered[top:bottom, left:right] = False
            if box.any() and not assumptions.amodal and not _fits(box, mask, slack_px):
                says = f"the {name} box {describe_box(box)} does not fit the {name} pixels"
                wrong.append(Finding(1, says, ((left + right) // 2, (top + bottom) // 2)))
        if label in assumptions.countable and uncovered.any():
            patches = ndimage.label(uncovered, np.ones((3, 3)))[0]
            sizes = np.bincount(patches[uncovered])
            if sizes.max() >= assumptions.boxed_from_pixels:
                row, column = np.argwhere(patches == sizes.argmax())[0]
                says = f"{sizes.max()} {name} pixels at ({column}, {row}) are in no box"
                wrong.append(Finding(1, says, (column, row)))
    return wrong[0]._replace(measured=len(wrong)) if wrong else Finding(0)


@each_frame
def _boxes(evidence: Evidence, position: int) -> Finding:
    things, slack_px = evidence.objects.of(position), evidence.declared.precision.box_px
    height, width = next(iter(evidence.stack.maps.values())).shape[1:3]
    boxes = things["box"][things["box"].any(axis=1)]
    if not len(boxes):
        return Finding(NOTHING)
    flat = ~((boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1]))
    outside = np.abs(boxes - np.clip(boxes, 0, [width, height] * 2)).max(axis=1) > slack_px
    wrong = np.flatnonzero(flat | (outside & (not evidence.declared.assumptions.amodal)))
    if not len(wrong):
        return Finding(0)
    problem = "has no area" if flat[wrong[0]] else f"leaves the {width}x{height} image"
    return Finding(len(wrong), f"the box {describe_box(boxes[wrong[0]])} {problem}")


@each_frame
def _range(evidence: Evidence, position: int) -> Finding:
    things, maps = evidence.objects.of(position), evidence.stack.maps
    if not {"centre_m", "size_m"} <= set(things.dtype.names or ()):
        return Finding(NOTHING)
    camera = evidence.camera(position)
    instance, depth_mm = maps["instance"][position], maps["depth_mm"][position]
    rows, columns = np.nonzero((instance > 0) & (depth_mm > 0))
    ids, depths = instance[rows, columns], depth_mm[rows, columns].astype(float)
    rays = camera.rays(columns, rows)
    errors_m = evidence.declared.precision.depth_error_mm(depths) * np.linalg.norm(rays, axis=1)
    errors_m = (errors_m + depths / camera.lens.focal_px[0]) / 1000  # and a pixel's width
    turn, origin = camera.world_from_camera[:3, :3], camera.world_from_camera[:3, 3]
    points = rays * depths[:, None] / 1000 @ turn.T + origin
    worst = Finding(NOTHING)
    for thing in things[things["size_m"].any(axis=1)]:
        name = f"{evidence.declared.assumptions.name(thing['label'])} {thing['instance']}"
        radius_m = np.linalg.norm(thing["size_m"]) / 2
        own = np.flatnonzero(ids == thing["instance"])
        if "range_m" in (things.dtype.names or ()):
            range_m = np.linalg.norm(thing["centre_m"] - origin)
            if not np.isclose(thing["range_m"], range_m, rtol=1e-4, atol=1e-3):
                says = f"{name} has range_m {thing['range_m']:.3f}, but is {range_m:.3f} m away"
                return Finding(np.inf, says)
        if len(own):
            away_m = np.linalg.norm(points[own] - thing["centre_m"], axis=1)
            ratios = away_m / (radius_m + errors_m[own])
            far = int(np.argmax(ratios))
            if not ratios[far] <= worst.measured:
                says = (
                    f"{name} has a pixel {away_m[far]:.2f} m from the centre of its 3D box, "
                    f"whose corners are {radius_m:.2f} m from it"
                )
                worst = Finding(ratios[far], says, (columns[own[far]], rows[own[far]]))
    return worst


BOXES = FrameClause(
    "boxes",
    "Each box has an area and, unless it is amodal, lies in the image.",
    frozenset({"objects"}),
    Tolerance(0, "boxes", "exact"),
    _boxes,
    unmeasured="no frame has a box",
)
RANGE = FrameClause(
    "range",
    "An object's pixels, placed by their depth, are within reach of its 3D box.",
    frozenset({"depth_mm", "instance", "intrinsics", "objects", "boxes_3d"}),
    Tolerance(1, "x the box's radius", "half its diagonal, half a depth step and one pixel"),
    _range,
)
