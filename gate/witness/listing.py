"""The clauses that need a scene record, from the declaration down to the pixels."""

from framegate.gate.clause import Clause
from framegate.gate.witness import (
    amodal,
    coverage,
    draws,
    exposure,
    layout,
    noise,
    objects,
    pixels,
    pooling,
    range_map,
    twins,
)

WITH_A_RECORD: tuple[Clause, ...] = (
    draws.SUPPORT,
    draws.RATE,
    draws.DRAWS,
    twins.TWINS,
    layout.LAYOUT,
    pixels.WITNESS,
    pixels.MASK,
    pixels.COLOUR,
    pixels.SKY,
    exposure.EXPOSURE,
    pixels.NORMALS,
    coverage.COVERAGE,
    noise.NOISE,
    noise.INDEPENDENCE,
    pooling.POOL,
    pooling.TONE,
    objects.BOX_3D,
    objects.RANGE,
    objects.KEYPOINTS,
    range_map.RANGE_MAP,
    amodal.AMODAL,
)
