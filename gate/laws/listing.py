"""The clauses that need no scene record."""

from framegate.gate.clause import Clause
from framegate.gate.laws.camera import CAMERA
from framegate.gate.laws.ground import EMPTY, GROUND, HORIZON
from framegate.gate.laws.labels import IDS, LABEL

FOR_ALL_FRAMES: tuple[Clause, ...] = (CAMERA, HORIZON, GROUND, EMPTY, LABEL, IDS)
WITHOUT_A_RECORD: tuple[Clause, ...] = ()
