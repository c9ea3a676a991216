"""Where each exported image came from, and what was drawn for it."""

from typing import Any

from framegate.factory.exports.plan import Exported


def tags_of(exported: Exported) -> dict[str, Any]:
    source = exported.source
    return {
        "source": source.release.folder.name,
        "source_identity": source.release.header.identity,
        "source_frame": exported.number - source.offset,
    } | source.facts.conditions(exported.record)
