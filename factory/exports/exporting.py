"""`export`: write beside the target, read all of it back, then publish it in one step."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from framegate.factory.exports import SUMMARY, TAGS
from framegate.factory.exports.destinations import staging_for
from framegate.factory.exports.formats import FORMATS, Format
from framegate.factory.exports.options import Options
from framegate.factory.exports.plan import Plan
from framegate.factory.exports.planning import notes_on, plan_export
from framegate.factory.exports.readers import tags
from framegate.factory.exports.readers.comparison import differences
from framegate.factory.exports.writers.samples import Sample, sample_of
from framegate.factory.store.locations import PathOrUrl, locate
from framegate.gate.errors import RefusedError, UnfinishedError

_Read = TypeVar("_Read")
Advance = Callable[[int], None]
Progress = Callable[[str, int], AbstractContextManager[Advance]]


class ReadBackError(RefusedError):
    """An export does not say what its releases say."""

    def __init__(self, where: str, problem: str) -> None:
        super().__init__(where, problem)
        self.where, self.problem = where, problem

    def __str__(self) -> str:
        return (
            f"the export differs from the release when read back, so none was made: {self.where}: "
            f"{self.problem}"
        )


def _unseen(action: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda more: None)


def export(
    releases: PathOrUrl | Sequence[PathOrUrl],
    format: str,
    out: PathOrUrl,
    options: Options | None = None,
    *,
    partial: bool = False,
    progress: Progress = _unseen,
) -> dict[str, Any]:
    """Write one or several releases as a dataset in `out`, a new folder or S3 prefix.

    Returns its summary.
    """
    plan = plan_export(releases, format, options or Options(), partial=partial)
    total, target = sum(plan.splits.values()), locate(out)
    try:
        with staging_for(target) as staging:
            with progress("Writing", total) as advance:
                summary = write_export(staging, format, plan, advance)
            with progress("Reading back", total) as advance:
                if error := next(read_back(staging, format, plan, advance), None):
                    raise error
    except OSError as error:
        raise UnfinishedError(
            f"{out}: could not finish, so no whole export is there: {error}"
        ) from error
    return summary


def write_export(folder: Path, format: str, plan: Plan, advance: Advance) -> dict[str, Any]:
    counts = Counter[str]()

    def samples(split: str) -> Iterator[Sample]:
        for exported in plan.frames(split):
            sample = sample_of(exported, plan, counts)
            row = {"frame": sample.number, "split": split, "tags": sample.tags}
            lines.write(json.dumps(row, separators=(",", ":")) + "\n")
            yield sample
            advance(1)

    with (folder / TAGS).open("w") as lines:
        for split in plan.splits:
            FORMATS[format].write(folder, plan, split, samples(split))
    summary = {
        "format": format,
        "options": asdict(plan.options),
        "class_ids": plan.classes.ids,
        "splits": plan.splits,
        "labelled": {name: counts.pop(name, 0) for name in plan.options.classes},
        "not_labelled": dict(sorted(counts.items())),
        "notes": list(notes_on(plan, format)),
        "releases": [
            {
                "name": source.release.folder.name,
                "identity": source.release.header.identity,
                "generator": source.release.header.generator,
                "licence": source.licence,
                "sealed": source.release.seal is not None,
                "offset": source.offset,
                "frames": source.splits.total(),
                "splits": dict(sorted(source.splits.items())),
                "withheld": source.withheld,
                "left_out": list(source.left_out()),
            }
            for source in plan.sources
        ],
    }
    (folder / SUMMARY).write_text(json.dumps(summary, indent=1) + "\n")
    return summary


def read_back(folder: Path, format: str, plan: Plan, advance: Advance) -> Iterator[ReadBackError]:
    """The first difference in each frame that has one. A split ends where it cannot be read."""
    kind = FORMATS[format]
    holds = _held(kind, plan)
    for split in plan.splits:
        reader, tagged = kind.read(folder, split), tags.read(folder, split)
        try:
            for exported in plan.frames(split):
                where = f"{split} frame {exported.number}"
                found = _next(reader, where)
                if found is None or found.number != exported.number:
                    raise ReadBackError(where, "it is missing or out of order")
                problems = chain(
                    differences(found, exported, plan, holds),
                    kind.differences(found, exported, plan),
                    tags.differences(_next(tagged, where), exported),
                )
                if problem := _next(problems, where):
                    yield ReadBackError(where, problem)
                advance(1)
            if extra := _next(reader, split):
                raise ReadBackError(split, f"frame {extra.number} is not the release's")
        except ReadBackError as error:
            yield error


def _held(kind: Format, plan: Plan) -> set[str]:
    sources = {"masks": "instance"} | {name: "camera" for name in kind.holds if "camera" in name}
    held = [*kind.holds, *(plan.outputs if "outputs" in kind.holds else ())]
    return {"image", *(name for name in held if sources.get(name, name) in plan.provides)}


def _next(reader: Iterator[_Read], where: str) -> _Read | None:
    """What a file's content can cause is a difference. A failing disk stays an OSError."""
    try:
        return next(reader, None)
    except (OSError, ValueError, LookupError, TypeError) as error:
        if getattr(error, "errno", None) and not isinstance(error, FileNotFoundError):
            raise
        problem = str(error) if isinstance(error, ValueError | OSError) else repr(error)
        raise ReadBackError(where, problem) from error
