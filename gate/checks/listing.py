"""The clauses that need no scene record."""

from framegate.gate.checks.boxes import BOXES, RANGE
from framegate.gate.checks.camera import CAMERA
from framegate.gate.checks.depth import CLIPPING, PRECISION
from framegate.gate.checks.flat import FLAT
from framegate.gate.checks.ground import EMPTY, GROUND, HORIZON
from framegate.gate.checks.labels import IDS, LABEL
from framegate.gate.checks.photons import NOISE, POOL
from framegate.gate.checks.pictures import BLANK, BLEND, SKY
from framegate.gate.checks.registration import MASK, OFFSET, OUTLINE, SILHOUETTE
from framegate.gate.clause import Clause

FOR_ALL_FRAMES: tuple[Clause, ...] = (CAMERA, HORIZON, GROUND, EMPTY, LABEL, IDS)
WITHOUT_A_RECORD: tuple[Clause, ...] = (
    *(FLAT, PRECISION, CLIPPING, BOXES, RANGE),
    *(MASK, OUTLINE, SILHOUETTE, OFFSET),
    *(BLEND, BLANK, SKY, NOISE, POOL),
)
