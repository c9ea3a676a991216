"""The clauses that compare stored pixels with the witness's, one at a time."""

import numpy as np

from framegate.gate.clause import (
    NOTHING,
    Declared,
    Evidence,
    FrameClause,
    PooledClause,
    Reading,
    Tolerance,
)
from framegate.gate.witness.aims import EDGE, OPEN_SKY, aims_of
from framegate.gate.witness.grey_levels import comparison_of
from framegate.gate.witness.tables import tables_of, worst_by_frame
from framegate.gate.witness.testimony import testimony_of
from framegate.renderer import laws
from framegate.renderer.classes import CLASS_NAMES
from framegate.renderer.frame import Array

TRACED = frozenset({"record", "camera", "depth_mm", "instance", "semantic", "objects"})
SHADED = TRACED | {"image"}

_NOISE_REACH_SD = 4.0
_NOISE_ORIGIN = (
    f"the declared noise has {laws.NOISE_LEVELS} levels, and the furthest is 3.85 sd out"
)
_DEPTH_ROUNDING = 1e-7  # of the depth: float64 arithmetic on a triangle seen almost edge-on


def _stored(evidence: Evidence, name: str, pixels: Array) -> Array:
    return np.asarray(evidence.stack.maps[name][pixels["frame"], pixels["row"], pixels["column"]])


def _where(pixels: Array, rows: Array) -> Array:
    return np.column_stack([pixels["column"][rows], pixels["row"][rows]])


def _name(label: int) -> str:
    return CLASS_NAMES.get(int(label), f"class {label}")


def _other_ids(evidence: Evidence) -> Array:
    pixels = evidence.shared(testimony_of).labelled
    differs = _stored(evidence, "instance", pixels) != pixels["instance"]
    return np.asarray(
        pixels["sure"] & (differs | (_stored(evidence, "semantic", pixels) != pixels["label"]))
    )


def _witness(evidence: Evidence) -> Reading:
    pixels, frames = evidence.shared(testimony_of).labelled, len(evidence.stack)
    depth_mm, expected_mm = _stored(evidence, "depth_mm", pixels), 1000 * pixels["depth_m"]
    off = ~(abs(depth_mm - expected_mm) <= 0.5 + _DEPTH_ROUNDING * expected_mm)
    wrong = evidence.shared(_other_ids) | (pixels["sure"] & off)
    _, example = worst_by_frame(wrong, pixels["frame"], frames)

    def explain(position: int) -> str:
        row = example[position]
        pixel, label, instance = (
            pixels[row],
            *(_stored(evidence, n, pixels[row]) for n in ("semantic", "instance")),
        )
        return (
            f"({pixel['column']}, {pixel['row']}) is stored as {_name(int(label))}, id {instance}, at "
            f"{depth_mm[row]} mm; its ray meets {_name(pixel['label'])}, id {pixel['instance']}, at "
            f"{expected_mm[row]:.1f} mm"
        )

    return Reading(np.bincount(pixels["frame"], wrong, frames), explain, _where(pixels, example))


def _colour(evidence: Evidence, cells: Array | bool = True) -> Reading:
    seen = evidence.shared(comparison_of)
    chosen = seen.used & np.reshape(cells, (-1, 1, 1, 1))
    deviation = np.where(chosen, seen.deviation, NOTHING).reshape(len(chosen), -1)
    frame = np.arange(len(chosen))
    cell, down, across, channel = np.unravel_index(
        deviation.argmax(axis=1), seen.deviation.shape[1:]
    )
    where = np.column_stack([seen.columns[frame, cell, 0, across], seen.rows[frame, cell, down, 0]])

    def explain(position: int) -> str:
        at = position, cell[position], down[position], across[position], channel[position]
        expected = 255 * min(seen.linear[at], 1) ** (1 / evidence.program.sensor.gamma)
        return (
            f"{('red', 'green', 'blue')[channel[position]]} at {tuple(where[position].tolist())} is "
            f"{seen.stored[at]}, where the record gives {expected:.1f}"
        )

    return Reading(deviation.max(axis=1), explain, where)


def _sky(evidence: Evidence) -> Reading:
    return _colour(evidence, evidence.shared(aims_of).reasons == OPEN_SKY)


def _mask(evidence: Evidence) -> Reading:
    testimony, frames = evidence.shared(testimony_of), len(evidence.stack)
    pixels, moved = testimony.labelled, evidence.shared(_other_ids) & testimony.at_edge
    mask_moved, example = worst_by_frame(moved, pixels["frame"], frames)
    image = _colour(evidence, evidence.shared(aims_of).reasons == EDGE)
    count = np.bincount(pixels["frame"], moved, frames) + ~(image.measured <= _NOISE_REACH_SD)
    has_edge = np.bincount(pixels["frame"], testimony.at_edge, frames) > 0

    def explain(position: int) -> str:
        if mask_moved[position] or image.explain is None:
            return "the masks' edges are not where the scene's are"
        return f"the image has another edge than the masks: {image.explain(position)}"

    where = np.where(mask_moved[:, None], _where(pixels, example), np.asarray(image.where))
    return Reading(np.where(has_edge, count, NOTHING), explain, where)


def _normals(evidence: Evidence) -> Reading:
    pixels = evidence.shared(testimony_of).labelled
    stored = _stored(evidence, "normal", pixels)
    off = np.where(pixels["sure"], abs(stored - 127 * pixels["normal"]).max(axis=1), 0)
    worst, rows = worst_by_frame(off, pixels["frame"], len(evidence.stack))

    def explain(position: int) -> str:
        expected = np.rint(127 * pixels["normal"][rows[position]]).tolist()
        return (
            f"a normal is stored as {stored[rows[position]].tolist()}, and its ray finds {expected}"
        )

    return Reading(worst, explain, _where(pixels, rows))


def _exposure(evidence: Evidence) -> Reading:
    tables, radiance = evidence.shared(tables_of), evidence.shared(testimony_of).metered
    drawn, recorded = tables["sensor"].rows[:, None], tables["exposure"].rows
    metered = np.sqrt(np.maximum(radiance, 0) + laws.METER_FLOOR).mean(axis=1) ** 2  # low, high
    wanted = drawn["exposure"] / np.where(drawn["auto_exposure"], metered[:, ::-1, 1], 1)
    lengthening = np.minimum(wanted / drawn["longest_exposure"], laws.MOST_AUTO_GAIN)
    to_grey = np.clip(
        metered[..., 1:2] / metered[:, ::-1], 1 / laws.MOST_WHITE_BALANCE, laws.MOST_WHITE_BALANCE
    )
    to_grey[..., 1] = 1
    balance = np.stack([drawn["red_gain"], np.ones(drawn.shape), drawn["blue_gain"]], axis=2)
    balance = balance * (1 + drawn["auto_white_balance"][..., None] * (to_grey - 1))
    level, gain = (
        drawn["longest_exposure"] * lengthening,
        drawn["gain"] * np.maximum(lengthening, 1),
    )
    bounds = np.concatenate([level[..., None] * balance, gain[..., None] * balance], axis=2)
    stored = np.column_stack([recorded["level"], recorded["gain"]])
    off = np.maximum(1 - stored / bounds[:, 0], stored / bounds[:, 1] - 1)

    def explain(position: int) -> str:
        worst = off[position].argmax()
        low, high = bounds[position, :, worst]
        name = f"{('level', 'gain')[worst // 3]} in {('red', 'green', 'blue')[worst % 3]}"
        return f"the recorded {name} is {stored[position, worst]:.5g}; metering gives {low:.5g} to {high:.5g}"

    return Reading(np.maximum(off.max(axis=1), 0), explain)


def _tally_coverage(evidence: Evidence) -> Array:
    """By class: pixels aimed at and sure of for labels, then the same for colour."""
    pixels, seen = evidence.shared(testimony_of).labelled, evidence.shared(comparison_of)
    frame, used = np.arange(len(evidence.stack))[:, None, None, None], seen.used[..., 0]
    frame, rows, columns = (
        np.broadcast_to(a, used.shape)[used] for a in (frame, seen.rows, seen.columns)
    )
    labels = evidence.stack.maps["semantic"][frame, rows, columns]
    bounded = (seen.slack < 0.01 * seen.linear + 0.001).all(axis=4)[used]
    counted = (
        (pixels["label"], None),
        (pixels["label"], pixels["sure"]),
        (labels, None),
        (labels, bounded),
    )
    classes = list(CLASS_NAMES)
    return np.array([np.bincount(label, weight, 256)[classes] for label, weight in counted], float)


def _judge_coverage(tally: Array, _: Declared) -> tuple[float, str]:
    aimed, sure, shaded, bounded = tally.reshape(4, -1)
    by_class = ", ".join(
        f"{name} {s:.0f}/{a:.0f} and {b:.0f}/{c:.0f}"
        for name, a, s, c, b in zip(CLASS_NAMES.values(), aimed, sure, shaded, bounded, strict=True)
        if a
    )
    # A few pixels of a tiny run can all lie on an edge, so each count starts from 100 sure ones.
    unsure = max(
        1 - (sure.sum() + 100) / (aimed.sum() + 100),
        1 - (bounded.sum() + 100) / (shaded.sum() + 100),
    )
    return unsure, f"pixels settled/aimed at, for labels and for colour: {by_class}"


WITNESS = FrameClause(
    "witness",
    "Depth, instance id and class are those that a ray through the recorded scene finds.",
    TRACED,
    Tolerance(0, "pixels", "depth is rounded to 1 mm; rays within 1 um of an edge are set aside"),
    _witness,
)
COLOUR = FrameClause(
    "colour",
    "Grey levels are the recorded scene's, under the drawn light, paint and sensor.",
    SHADED,
    Tolerance(_NOISE_REACH_SD, "sd of noise", _NOISE_ORIGIN),
    _colour,
)
SKY = FrameClause(
    "sky",
    "The sky has the colour that the drawn light gives it.",
    SHADED,
    Tolerance(_NOISE_REACH_SD, "sd of noise", _NOISE_ORIGIN),
    _sky,
)
MASK = FrameClause(
    "mask",
    "The masks' edges and the image's both lie on the scene's, and so on each other.",
    SHADED,
    Tolerance(0, "pixels", "exact for ids; as `colour` for the image"),
    _mask,
)
NORMALS = FrameClause(
    "normals",
    "The normal map holds the shading normal that each ray finds, in the camera's frame.",
    TRACED | {"normal"},
    Tolerance(0.501, "steps of 1/127", "rounding to whole steps"),
    _normals,
)
EXPOSURE = FrameClause(
    "exposure",
    "The recorded exposure, gain and white balance are what metering the scene gives.",
    TRACED,
    Tolerance(1e-5, "of the value", "float32 arithmetic, beyond the witness's own bounds"),
    _exposure,
)
COVERAGE = PooledClause(
    "coverage",
    "The witness settles most of the pixels that it aims at, so its silence means something.",
    SHADED,
    Tolerance(0.9, "share unsettled", "clean frames leave about 1% unsettled"),
    _tally_coverage,
    _judge_coverage,
)
