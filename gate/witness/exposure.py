"""The clause that meters the scene again."""

import numpy as np

from framegate.gate.checks.rays import is_lit
from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.grey_levels import CHANNELS
from framegate.gate.witness.sampling import TRACED, meter_pixels, metered_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import METER_FLOOR, MOST_AUTO_GAIN, MOST_WHITE_BALANCE

_NAMES = [f"{name} in {channel}" for name in ("level", "gain") for channel in CHANNELS]


def _bounds(drawn: Array, radiance: Array, lit: Array) -> Array:
    """(frames, low and high, 6): the level in each channel, then the gain."""
    roots, count = np.sqrt(np.maximum(radiance, 0) + METER_FLOOR) * lit, lit.sum(axis=1)
    metered = np.where(count, roots.sum(axis=1) / np.maximum(count, 1), 1) ** 2
    wanted = drawn["exposure"] / np.where(drawn["auto_exposure"], metered[:, ::-1, 1], 1)
    lengthening = np.minimum(wanted / drawn["longest_exposure"], MOST_AUTO_GAIN)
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
    lit = is_lit(evidence, np.arange(len(evidence.stack)), meter_pixels(evidence))[..., None, None]
    bounds = _bounds(tables["sensor"].rows[:, None], evidence.shared(metered_of), lit)
    stored = np.column_stack([tables["exposure"].rows["level"], tables["exposure"].rows["gain"]])
    off = np.maximum(1 - stored / bounds[:, 0], stored / bounds[:, 1] - 1)

    def explain(position: int) -> str:
        worst = off[position].argmax()
        value, (low, high) = stored[position, worst], bounds[position, :, worst]
        return f"the {_NAMES[worst]} is {value:.5g}, where metering gives {low:.5g} to {high:.5g}"

    return Reading(np.maximum(off.max(axis=1), 0), explain)


EXPOSURE = FrameClause(
    "exposure",
    "The recorded exposure, gain and white balance are what metering the scene gives.",
    TRACED,
    Tolerance(1e-5, "of the value", "float32 arithmetic, beyond the witness's own bounds"),
    _exposure,
)
