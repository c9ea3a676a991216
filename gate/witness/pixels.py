"""The clauses that compare stored pixels with the witness's, one at a time."""

import numpy as np

from framegate.gate.clause import NOTHING, Evidence, FrameClause, Reading, Tolerance, worst_by_frame
from framegate.gate.witness.grey_levels import CHANNELS, NOISE_REACH_SD, coded, comparison_of
from framegate.gate.witness.sampling import EDGE, OPEN_SKY, SHADED, TRACED, cells_of, probes_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import NOISE_LEVELS

_NOISE_ORIGIN = f"the furthest of the declared noise's {NOISE_LEVELS} levels is 3.85 sd out"
_DEPTH_ROUNDING = 1e-7  # of the depth: float64 arithmetic on a triangle seen almost edge-on


def _stored(evidence: Evidence, name: str, pixels: Array) -> Array:
    return np.asarray(evidence.stack.maps[name][pixels["frame"], pixels["row"], pixels["column"]])


def _where(pixels: Array, rows: Array) -> Array:
    return np.column_stack([pixels["column"][rows], pixels["row"][rows]])


def _described(evidence: Evidence, label: Array, instance: Array, depth_mm: float) -> str:
    return f"{evidence.declared.assumptions.name(int(label))}, id {instance}, at {depth_mm:.1f} mm"


def _other_ids(evidence: Evidence) -> Array:
    pixels = evidence.shared(probes_of).found
    differs = _stored(evidence, "instance", pixels) != pixels["instance"]
    differs |= _stored(evidence, "semantic", pixels) != pixels["label"]
    return np.asarray(pixels["sure"] & differs)


def _witness(evidence: Evidence) -> Reading:
    pixels, frames = evidence.shared(probes_of).found, len(evidence.stack)
    depth_mm = _stored(evidence, evidence.declared.lens_model.distance_map, pixels)
    expected_mm = 1000 * pixels["depth_m"]
    off = ~(abs(depth_mm - expected_mm) <= 0.5 + _DEPTH_ROUNDING * expected_mm)
    wrong = evidence.shared(_other_ids) | (pixels["sure"] & off)
    _, example = worst_by_frame(wrong, pixels["frame"], frames)

    def explain(position: int) -> str:
        pixel = pixels[example[position]]
        label, instance = (_stored(evidence, name, pixel) for name in ("semantic", "instance"))
        stored = _described(evidence, label, instance, depth_mm[example[position]])
        found = _described(evidence, pixel["label"], pixel["instance"], 1000 * pixel["depth_m"])
        return f"({pixel['column']}, {pixel['row']}) is stored as {stored}; its ray meets {found}"

    return Reading(np.bincount(pixels["frame"], wrong, frames), explain, _where(pixels, example))


def _colour(evidence: Evidence, cells: Array | bool = True) -> Reading:
    seen = evidence.shared(comparison_of)
    chosen = seen.used & np.reshape(cells, (-1, 1, 1, 1))
    deviation = np.where(chosen, seen.deviation, NOTHING).reshape(len(chosen), -1)
    frame = np.arange(len(chosen))
    worst = deviation.argmax(axis=1)
    cell, down, across, channel = np.unravel_index(worst, seen.deviation.shape[1:])
    where = evidence.shared(cells_of).pixels[frame, cell, down, across]

    def explain(position: int) -> str:
        at = position, cell[position], down[position], across[position], channel[position]
        expected = coded(evidence.program.sensor, seen.linear[at])
        name = "raw " * bool(evidence.program.sensor.raw_output) + CHANNELS[seen.channel[at]]
        value = f"{name} at {tuple(where[position].tolist())}"
        return f"{value} is {seen.stored[at]}, where the record gives {expected:.1f}"

    return Reading(deviation.max(axis=1), explain, where)


def _sky(evidence: Evidence) -> Reading:
    return _colour(evidence, evidence.shared(cells_of).reasons == OPEN_SKY)


def _mask(evidence: Evidence) -> Reading:
    pixels, frames = evidence.shared(probes_of).found, len(evidence.stack)
    moved = evidence.shared(_other_ids) & evidence.shared(probes_of).at_edge
    mask_moved, example = worst_by_frame(moved, pixels["frame"], frames)
    image = _colour(evidence, evidence.shared(cells_of).reasons == EDGE)
    count = np.bincount(pixels["frame"], moved, frames) + ~(image.measured <= NOISE_REACH_SD)
    has_edge = np.bincount(pixels["frame"], evidence.shared(probes_of).at_edge, frames) > 0

    def explain(position: int) -> str:
        if mask_moved[position] or image.explain is None:
            return "the masks' edges are not where the scene's are"
        return f"the image has another edge than the masks: {image.explain(position)}"

    where = np.where(mask_moved[:, None], _where(pixels, example), np.asarray(image.where))
    return Reading(np.where(has_edge, count, NOTHING), explain, where)


def _normals(evidence: Evidence) -> Reading:
    pixels = evidence.shared(probes_of).found
    stored = _stored(evidence, "normal", pixels)
    off = np.where(pixels["sure"], abs(stored - 127 * pixels["normal"]).max(axis=1), 0)
    worst, rows = worst_by_frame(off, pixels["frame"], len(evidence.stack))

    def explain(position: int) -> str:
        expected = np.rint(127 * pixels["normal"][rows[position]]).tolist()
        normal = stored[rows[position]].tolist()
        return f"a normal is stored as {normal}, and its ray finds {expected}"

    return Reading(worst, explain, _where(pixels, rows))


CLAUSES = (
    FrameClause(
        "witness",
        "Depth or range, id and class are those that a ray through the recorded scene finds.",
        TRACED,
        Tolerance(
            0, "pixels", "depth is rounded to 1 mm; rays within 1 um of an edge are set aside"
        ),
        _witness,
    ),
    FrameClause(
        "colour",
        "Grey levels, or the raw values where those are stored, are the recorded scene's under the "
        "drawn light, paint, motion, optics and sensor.",
        SHADED,
        Tolerance(NOISE_REACH_SD, "sd of noise", _NOISE_ORIGIN),
        _colour,
    ),
    FrameClause(
        "sky",
        "The sky has the colour that the drawn light gives it.",
        SHADED,
        Tolerance(NOISE_REACH_SD, "sd of noise", _NOISE_ORIGIN),
        _sky,
    ),
    FrameClause(
        "mask",
        "The masks' edges and the image's both lie on the scene's, and so on each other.",
        SHADED,
        Tolerance(0, "pixels", "exact for ids; as `colour` for the image"),
        _mask,
    ),
    FrameClause(
        "normals",
        "The normal map holds the shading normal that each ray finds, in the camera's frame.",
        TRACED | {"normal"},
        Tolerance(0.501, "steps of 1/127", "rounding to whole steps"),
        _normals,
    ),
)
