"""Finds the scenes of a COCO export that has no scene seeds, from the `export.json` beside it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, Field

from framegate.factory.exports import SUMMARY
from framegate.factory.store.files import DamageError, read_json
from framegate.factory.store.frames import Frames
from framegate.factory.store.release import Release
from framegate.gate.errors import InputError


class _Source(BaseModel):
    name: str
    identity: str
    offset: int
    generator: int = 1  # whose exports did not say


class _Summary(BaseModel):
    releases: list[_Source] = Field(min_length=1)


def scenes_in_export(coco: Path, files: Mapping[int, str], release: Release) -> dict[int, int]:
    """The scene seeds of those files that are frames of `release`, under the keys of `files`.

    Refuses another release's frames if they could have its scenes: nothing says which they have.
    """
    sources, header, frames = list(_sources(coco)), release.header, {}
    for key, file in files.items() if sources else ():
        if not (stem := Path(file).stem).isdecimal():
            continue
        earlier = (source for source in sources if source.offset <= int(stem))
        source = max(earlier, key=lambda source: source.offset, default=sources[0])
        if source.identity == header.identity:
            frames[int(stem) - source.offset] = key
        elif source.generator == header.generator:
            raise InputError(
                f"{coco}: {file} was exported from {source.name} and has no `scene_seed`, so it "
                "may show a training scene. Export that release again, or name it with --on"
            )
    scenes: dict[int, int] = {}
    for rows in Frames(release, release.spans(), None).manifests() if frames else ():
        seeds = zip(rows.frame.tolist(), rows.scene_seed.tolist(), strict=True)
        scenes |= {frames[number]: seed for number, seed in seeds if number in frames}
    return scenes


def _sources(coco: Path) -> Iterator[_Source]:
    """Another tool's file may have the same name."""
    for folder in coco.resolve().parents[:2]:
        with suppress(DamageError):
            yield from read_json(folder / SUMMARY, _Summary, check=False).releases
