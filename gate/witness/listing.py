"""The clauses that need a scene record."""

from framegate.gate.clause import Clause

WITH_A_RECORD: tuple[Clause, ...] = ()
