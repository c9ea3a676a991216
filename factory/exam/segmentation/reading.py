"""Images and masks from a release or from a layout, in the exam's classes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from framegate.factory.exam.segmentation.classes import graded
from framegate.factory.foreign.decoding import class_labels
from framegate.factory.foreign.describing import describe
from framegate.factory.foreign.folder import Folder
from framegate.factory.foreign.index import index_folder
from framegate.factory.foreign.patterns import fill
from framegate.factory.foreign.readers.errors import ContentError, FileError
from framegate.factory.store.frames import Frames
from framegate.gate.errors import InputError
from framegate.gate.segmentation.examples import IGNORED, Example, spaced
from framegate.gate.segmentation.settings import MOST_FRAMES
from framegate.renderer.frame import Array, Frame


class Labelled(NamedTuple):
    """What a network is graded on."""

    examples: list[Example]
    classes: list[str]
    image_digests: list[int]
    scene_seeds: dict[int, int]  # by position, of those that are known to be rendered


def _table(names: Mapping[int, str | None], classes: Sequence[str]) -> Array:
    table = np.full(256, IGNORED, np.uint8)
    for label, name in names.items():
        table[label] = classes.index(name) if name in classes else IGNORED
    return table


def _example(name: str, frame: Frame, table: Array, sequence: str = "") -> Example:
    if frame.image is None or frame.semantic is None:
        raise InputError(f"{name} needs an image and a semantic mask")
    return Example.shrunk(name, frame.image, table[frame.semantic], sequence)


def rendered(
    frames: Frames, taught: Mapping[str, str | None], classes: Sequence[str]
) -> Iterator[Example]:
    """A release's first frames."""
    if not frames:
        raise InputError(f"{frames.release.folder}: its split {frames.split!r} has no frames")
    table = _table({label: taught[name] for label, name in frames.classes.items()}, classes)
    numbers = (number for rows in frames.manifests() for number in rows.frame.tolist())
    for number, frame in islice(zip(numbers, frames, strict=True), MOST_FRAMES):
        yield _example(f"frame {number}", frame, table)


def of_release(frames: Frames) -> Labelled:
    classes, rows = graded(frames.classes.values()), frames.rows().take(slice(MOST_FRAMES))
    examples = list(rendered(frames, {name: name for name in frames.classes.values()}, classes))
    return Labelled(
        examples, classes, rows.image_digest.tolist(), dict(enumerate(rows.scene_seed.tolist()))
    )


def of_layout(path: Path) -> Labelled:
    """Evenly spaced photographs of any sizes. One with no labelled pixel is left out."""
    described = describe(path)
    whole = described.layout
    if not (whole.image and whole.semantic and whole.semantic.classes):
        raise described.places.error((), "needs `image`, and `semantic` with its `classes`")
    layout = whole.model_validate(
        {"image": whole.image, "semantic": whole.semantic, "mixed_sizes": True}
    )
    index = index_folder(layout, described.root, described.places)
    if index.flaws:
        raise InputError(f"{path}: {index.flaws[0]}")
    folder, labels = (
        Folder.open(layout, described.root, index.entries),
        class_labels(whole.semantic),
    )
    found = Labelled([], graded(labels), [], {})
    table = _table({label: name for name, label in labels.items()}, found.classes)
    for entry in (index.entries[place] for place in spaced(len(index.entries), MOST_FRAMES)):
        try:
            frame = folder.read(entry)
        except (FileError, ContentError) as error:
            raise InputError(f"{path}: {error}") from None
        assert frame.image is not None and frame.semantic is not None
        unknown = set(np.unique(frame.semantic).tolist()) - {*labels.values(), IGNORED}
        if unknown and not whole.semantic.others:
            raise InputError(
                f"{path}: {entry.files['semantic']} has the value {min(unknown)}, which is not in "
                "semantic.classes; name it, or ignore all such with `others: true`"
            )
        example = _example(
            entry.name, frame, table, fill(whole.sequence or whole.lineage or "", entry.fields)
        )
        if (example.mask != IGNORED).any():
            found.examples.append(example)
            found.image_digests.append(xxh3_64_intdigest(np.ascontiguousarray(frame.image).data))
    if not found.examples:
        raise InputError(f"{path}: no pixel of any mask is of a class in semantic.classes")
    return found
