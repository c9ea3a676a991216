"""The clause that meters the scene again."""

import numpy as np

from framegate.gate.checks.rays import is_lit
from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.grey_levels import CHANNELS
from framegate.gate.witness.radiance import radiances_at
from framegate.gate.witness.sampling import TRACED, meter_pixels, metered_of
from framegate.gate.witness.tracer import through, tracer_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.camera import light_meter
from framegate.renderer.spec.constants import (
    METER_FLOOR,
    METER_GRID,
    MOST_WHITE_BALANCE,
)

_NAMES = [f"{name} in {channel}" for name in ("level", "gain") for channel in CHANNELS]


def _light(radiance: Array, lit: Array) -> Array:
    """(frames, low and high, RGB): the squared mean root over the points that are lit."""
    roots, count = np.sqrt(np.maximum(radiance, 0) + METER_FLOOR) * lit, lit.sum(axis=1)
    return np.asarray(np.where(count, roots.sum(axis=1) / np.maximum(count, 1), 1) ** 2)


def _light_meter(evidence: Evidence) -> Array:
    """What a clip's own meter reads at each frame's step."""
    camera, tracer, frames = light_meter(), evidence.shared(tracer_of), len(evidence.stack)
    shutters = tracer.shutters.copy()
    shutters["row_s"] = shutters["exposure_s"] = 0
    tracer = through(tracer, camera, shutters)
    pixels = np.tile(np.indices(METER_GRID).reshape(2, -1).T, (frames, 1, 1)).copy()
    return _light(radiances_at(tracer, pixels), np.ones((*pixels.shape[:2], 1, 1)))


def _adapted(evidence: Evidence) -> tuple[Array, Array]:
    """The light that the recorded readings give, and how far off the newest of those is."""
    assert evidence.program.clip
    (rows, starts), clip = evidence.shared(tables_of)["meter"], evidence.program.clip
    counts = np.minimum(evidence.stack.numbers % clip.length + 1, clip.adapt_steps)
    if not np.array_equal(np.diff(starts), counts):
        raise ValueError("a record is malformed: meter has not a row for each step that counts")
    means = np.add.reduceat(np.sqrt(rows["light"], dtype=float), starts[:-1]) / counts[:, None]
    off = _outside(rows["light"][starts[:-1]], evidence.main.shared(_light_meter))
    return np.stack([means**2] * 2, axis=1), off


def _outside(values: Array, bounds: Array) -> Array:
    return np.asarray(np.maximum(1 - values / bounds[:, 0], values / bounds[:, 1] - 1))


def _bounds(drawn: Array, metered: Array) -> Array:
    """(frames, low and high, 6): the level in each channel, then the gain."""
    wanted = drawn["exposure"] / np.where(drawn["auto_exposure"], metered[:, ::-1, 1], 1)
    lengthening = np.minimum(wanted / drawn["longest_exposure"], drawn["most_auto_gain"])
    level = drawn["longest_exposure"] * lengthening
    gain = drawn["gain"] * np.maximum(lengthening, 1)

    to_grey = metered[..., 1:2] / metered[:, ::-1]
    to_grey = to_grey.clip(1 / MOST_WHITE_BALANCE, MOST_WHITE_BALANCE)
    to_grey[..., 1] = 1
    balance = np.stack([drawn["red_gain"], np.ones(drawn.shape), drawn["blue_gain"]], axis=2)
    balance = balance * (1 + drawn["auto_white_balance"][..., None] * (to_grey - 1))
    return np.concatenate([level[..., None] * balance, gain[..., None] * balance], axis=2)


def _exposure(evidence: Evidence) -> Reading:
    tables = evidence.shared(tables_of)
    if evidence.program.clip:
        light, misread = _adapted(evidence)
    else:
        lit = is_lit(evidence, np.arange(len(evidence.stack)), meter_pixels(evidence))
        light = _light(evidence.shared(metered_of), lit[..., None, None])
        misread = np.zeros((len(light), 3))
    bounds = _bounds(tables["sensor"].rows[:, None], light)
    stored = np.column_stack([tables["exposure"].rows["level"], tables["exposure"].rows["gain"]])
    off = np.column_stack([_outside(stored, bounds), misread])

    def explain(position: int) -> str:
        if (worst := off[position].argmax()) >= len(_NAMES):
            return f"the light meter's reading is {off[position, worst]:.2%} off"
        value, (low, high) = stored[position, worst], bounds[position, :, worst]
        return f"the {_NAMES[worst]} is {value:.5g}, where metering gives {low:.5g} to {high:.5g}"

    return Reading(np.maximum(off.max(axis=1), 0), explain)


EXPOSURE = FrameClause(
    "exposure",
    "The recorded exposure, gain and white balance are what metering the scene gives; in a clip, "
    "over its latest steps.",
    TRACED,
    Tolerance(1e-5, "of the value", "float32 arithmetic, beyond the witness's own bounds"),
    _exposure,
)
