"""The clauses that need a scene record, from the declaration down to the pixels."""

from framegate.gate.clause import Clause
from framegate.gate.witness import amodal, draws, layout, noise, objects, pixels

WITH_A_RECORD: tuple[Clause, ...] = (
    draws.SUPPORT,
    draws.RATE,
    draws.DRAWS,
    layout.LAYOUT,
    pixels.WITNESS,
    pixels.MASK,
    pixels.COLOUR,
    pixels.SKY,
    pixels.EXPOSURE,
    pixels.NORMALS,
    pixels.COVERAGE,
    noise.NOISE,
    noise.INDEPENDENCE,
    noise.POOL,
    noise.TONE,
    objects.BOX_3D,
    objects.RANGE,
    objects.KEYPOINTS,
    objects.RANGE_MAP,
    amodal.AMODAL,
)
