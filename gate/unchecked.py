"""Which of the things that a batch stores no clause has judged."""

from collections.abc import Iterable, Mapping, Sequence

from framegate.gate.clause import Result
from framegate.renderer.data.outputs import OBJECT_COLUMNS, TABLES


def not_checked(
    outputs: Mapping[str, Sequence[str]],
    tables: Iterable[str],
    columns: Iterable[str],
    results: Iterable[Result],
) -> list[str]:
    """`outputs` gives each one's clauses, and `columns` are those of `objects`.

    A column that framegate does not know has none.
    """
    judged_by = {**outputs, **{name: TABLES[name] for name in tables}}
    judged_by |= {f"objects.{name}": OBJECT_COLUMNS.get(name, ()) for name in columns}
    judged = {result.clause for result in results if result.status != "skipped"}
    return [name for name, clauses in judged_by.items() if judged.isdisjoint(clauses)]
