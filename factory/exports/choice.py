"""Narrows an export's releases to the frames that `--where` and `--ratio` ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from framegate.factory.choosing.leaks import Part, refuse_leaks
from framegate.factory.choosing.ratios import check_ratio, counts_in_ratio
from framegate.factory.choosing.selection import Selection, Where
from framegate.factory.exports.sources import Source
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array


def chosen_of(
    sources: list[Source], where: Sequence[Where], ratio: Sequence[float]
) -> list[Source]:
    """Releases that leak are refused, whichever of their frames are chosen."""
    if ratio:
        check_ratio(ratio, len(sources))
    if len(where) not in (0, 1, len(sources)):
        raise InputError(
            f"--where is given {len(where)} times: give it once, or once for each release. Join "
            "conditions with `and`"
        )
    chosen = _selected(sources, where) if where else sources
    chosen = _in_ratio(chosen, ratio) if ratio else chosen
    if len(sources) > 1:
        both = zip(sources, chosen, strict=True)
        refuse_leaks([Part(whole.release, whole.rows(), own.rows().frame) for whole, own in both])
    return chosen


def _selected(sources: list[Source], where: Sequence[Where]) -> list[Source]:
    if len(where) == 1:
        selections = [Selection(where[0], [source.facts for source in sources])] * len(sources)
    else:
        selections = [Selection(w, [s.facts]) for w, s in zip(where, sources, strict=True)]
    selected = [
        replace(source, chosen=source.given().meeting(selection, source.camera).numbers)
        for source, selection in zip(sources, selections, strict=True)
    ]
    if not any(source.splits for source in selected):
        raise InputError("--where selects no frame")
    return selected


def _in_ratio(sources: list[Source], ratio: Sequence[float]) -> list[Source]:
    """In each split, among the releases that have frames there."""
    if empty := [source.name for source in sources if not source.splits]:
        raise InputError(f"--where selects no frame of {empty[0]}, so --ratio cannot be met")
    kept: list[list[Array]] = [[] for _ in sources]
    for split in {split for source in sources for split in source.splits}:
        giving = [at for at, source in enumerate(sources) if source.splits[split]]
        available = [sources[at].splits[split] for at in giving]
        counts = counts_in_ratio(available, [ratio[at] for at in giving])
        for at, count in zip(giving, counts, strict=True):
            kept[at].append(sources[at].given(split).numbers[:count])
    return [replace(s, chosen=np.concatenate(k)) for s, k in zip(sources, kept, strict=True)]


def notes_on_ratio(sources: Sequence[Source]) -> Iterator[str]:
    for split in sorted({split for source in sources for split in source.splits}):
        if lacking := [
            source.release.folder.name for source in sources if not source.splits[split]
        ]:
            yield f"The split {split} has no frame of {', '.join(lacking)}, whatever the ratio."
