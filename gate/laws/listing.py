"""The clauses that need no scene record."""

from framegate.gate.clause import Clause
from framegate.gate.laws.boxes import BOXES, RANGE
from framegate.gate.laws.camera import CAMERA
from framegate.gate.laws.depth import CLIPPING, PRECISION
from framegate.gate.laws.flat import FLAT
from framegate.gate.laws.ground import EMPTY, GROUND, HORIZON
from framegate.gate.laws.labels import IDS, LABEL
from framegate.gate.laws.photons import NOISE, POOL
from framegate.gate.laws.pictures import BLANK, BLEND, SKY
from framegate.gate.laws.registration import MASK, OFFSET, OUTLINE, SILHOUETTE

FOR_ALL_FRAMES: tuple[Clause, ...] = (CAMERA, HORIZON, GROUND, EMPTY, LABEL, IDS)
WITHOUT_A_RECORD: tuple[Clause, ...] = (
    *(FLAT, PRECISION, CLIPPING, BOXES, RANGE),
    *(MASK, OUTLINE, SILHOUETTE, OFFSET),
    *(BLEND, BLANK, SKY, NOISE, POOL),
)
