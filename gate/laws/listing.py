"""The clauses that need no scene record."""

from framegate.gate.clause import Clause

FOR_ALL_FRAMES: tuple[Clause, ...] = ()
WITHOUT_A_RECORD: tuple[Clause, ...] = ()
