"""The generator's version, which says whether this installation can make a stored run again."""

from framegate.factory.store.release import Header

# Raise it with any change to what a config gives: its seeds, pixels, labels, record or library,
# or the sums that the gate carries from batch to batch. tests/factory/test_generator.py holds a
# hash of each. The format has a version of its own, which says how to read what is stored.
GENERATOR = 6


def other_generator(header: Header) -> str | None:
    """Which version replays and extends a run, unless this one does."""
    if header.generator == GENERATOR:
        return None
    return (
        f"this installation has generator {GENERATOR}, and only generator {header.generator} "
        f"(framegate {header.versions.get('framegate')}) replays or extends it"
    )
