"""The clauses across all of a folder's frames: repeats, and leaks between splits."""

from collections.abc import Callable

import numpy as np

from framegate.factory.foreign.batches import Judged
from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import Entry, Flaw
from framegate.factory.foreign.patterns import fill
from framegate.gate.checks import copies

JOINS = ["dup", "lineage", "near-copy"]


def join(folder: Folder, entries: list[Entry], judged: list[Judged]) -> dict[str, list[Flaw] | str]:
    """For each clause across frames, its flaws, or why it is skipped."""
    layout = folder.layout
    read = [entries[number] for batch in judged for number in batch.numbers]
    splits = np.unique([entry.split or "" for entry in read], return_inverse=True)[1]
    parts = [prints for batch in judged for prints in batch.prints]

    def prints() -> copies.Prints:
        return copies.Prints(*map(np.concatenate, zip(*parts, strict=True)))

    def lineage() -> list[copies.Match]:
        return copies.straddles([fill(layout.lineage or "", e.fields) for e in read], splits)

    def named(entry: Entry) -> str:
        return f"{entry.name} ({entry.split})" if entry.split else entry.name

    image = {"image": layout.image}
    split = {"splits": layout.split or layout.splits or layout.split_lists}
    joins: dict[str, tuple[dict[str, object], str, Callable[[], list[copies.Match]]]] = {
        "dup": ({**image}, "has the image of", lambda: copies.repeats(prints())),
        "lineage": ({**split, "lineage": layout.lineage}, "has the lineage of", lineage),
        "near-copy": (
            {**image, **split},
            "is a near-copy of",
            lambda: copies.near_copies(prints(), splits),
        ),
    }
    found: dict[str, list[Flaw] | str] = {}
    for name, (needs, says, find) in joins.items():
        if missing := [fact for fact, given in needs.items() if not given]:
            found[name] = f"needs {', '.join(missing)}"
        elif name in folder.waived or not read:
            found[name] = folder.waived.get(name, "no frame could be read")
        elif len(read) == 1:
            found[name] = "there is only one frame"
        elif "splits" in needs and not splits.any():
            found[name] = "all frames are in one split"
        else:
            pairs = [(read[one], read[other]) for one, other in find()]
            found[name] = [Flaw(a.name, name, f"{says} {named(b)}", a.number) for a, b in pairs]
    return found
