"""Which clauses judge which frames."""

from framegate.gate.checks.listing import FOR_ALL_FRAMES, WITHOUT_A_RECORD
from framegate.gate.clause import Clause, Declared
from framegate.gate.witness.listing import WITH_A_RECORD


def clauses_for(declared: Declared) -> tuple[Clause, ...]:
    """With a record, the witness knows what the record-free laws can only estimate."""
    return FOR_ALL_FRAMES + (WITH_A_RECORD if "record" in declared.provides else WITHOUT_A_RECORD)
