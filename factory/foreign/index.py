"""Lists a folder's frames, and every file that is missing, left over or in two minds."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from framegate.factory.config.yamlfile import Places
from framegate.factory.foreign.layout import Layout
from framegate.factory.foreign.patterns import Pattern, fill
from framegate.factory.foreign.readers.boxes import Annotated, read_shared
from framegate.factory.foreign.readers.errors import ContentError, FileError
from framegate.gate.errors import InputError


class Flaw(NamedTuple):
    """Something wrong with a file, or with the frame that it names."""

    file: str
    clause: str
    detail: str
    frame: int | None = None

    def __str__(self) -> str:
        return self.detail if self.detail.startswith(self.file) else f"{self.file}: {self.detail}"


@dataclass(slots=True)
class Entry:
    """One frame's files, as paths from the root, by their section of the layout."""

    number: int
    fields: dict[str, str]
    files: dict[str, str]
    split: str | None = None
    annotated: Annotated | None = None  # from a file that many frames share
    complete: bool = True
    sequence: str | None = None
    masks: Sequence[str] = ()  # where each object has a file
    places: dict[str, int] = field(default_factory=dict)  # among the frames that share a file

    @property
    def name(self) -> str:
        return next(iter(self.files.values()))


@dataclass
class Index:
    entries: list[Entry]
    flaws: list[Flaw]
    unread: list[str]  # beside the frames, but in no pattern

    def refuse(self, entry: Entry, detail: str) -> None:
        entry.complete = False
        self.flaws.append(Flaw(entry.name, "files", detail, entry.number))


def _in_counting_order(path: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path)]


def _find(layout: Layout, root: Path, places: Places) -> dict[str, dict[str, dict[str, str]]]:
    """Each section's files. One that two patterns match goes to the more particular."""
    patterns = layout.patterns
    matches = {name: pattern.find(root) for name, pattern in patterns.items()}
    found = {}
    for name, pattern in patterns.items():
        closer = [n for n, p in patterns.items() if p.fixed_characters > pattern.fixed_characters]
        paths = set(matches[name]).difference(*(matches[other] for other in closer))
        if not paths:
            problem = f"{pattern.text} matches no file in {root.absolute()}"
            raise places.error((*name.split("."), "files"), problem)
        found[name] = {path: matches[name][path] for path in sorted(paths, key=_in_counting_order)}
    return found


def index_folder(layout: Layout, root: Path, places: Places) -> Index:
    found = _find(layout, root, places)
    first, *partners = found
    sequences = defaultdict(list)
    for path, fields in found[first].items():
        sequences[fill(layout.sequence, fields) if layout.sequence else None].append(path)
    frames = enumerate((name, path) for name, paths in sequences.items() for path in paths)
    entries = [
        Entry(n, found[first][path], {first: path}, sequence=name) for n, (name, path) in frames
    ]
    index = Index(entries, flaws=[], unread=[])
    for name in partners:
        _pair(index, layout, first, name, found[name], places)
    if layout.boxes and layout.boxes.shared:
        _attach_annotations(index, root, layout)
    listed = _read_split_lists(index, layout, root, places)
    for entry in index.entries:
        _assign_split(index, layout, entry, listed)
    _check_flows(index, layout)
    taken = {path for paths in found.values() for path in paths}
    for folder in sorted({Path(path).parent for path in taken}):
        beside = (file for file in (root / folder).iterdir() if not file.is_dir())
        paths = ((folder / file.name).as_posix() for file in beside if file.name[0] != ".")
        index.unread += sorted(path for path in paths if path not in taken)
    return index


def _unpadded(fields: dict[str, str], names: list[str]) -> tuple[str, ...]:
    """Frame 000012 of one folder is frame 12 of another."""
    return tuple(fields[n].lstrip("0") if fields[n].isdecimal() else fields[n] for n in names)


def _missing(pattern: Pattern, entry: Entry) -> str:
    wanted = fill(pattern.text, entry.fields)
    for star in (name for name in pattern.fields if "*" in name and name in entry.fields):
        wanted = wanted.replace(star.rstrip("0123456789"), entry.fields[star], 1)
    return f"{wanted} is missing"


def _pair(
    index: Index,
    layout: Layout,
    first: str,
    name: str,
    files: dict[str, dict[str, str]],
    places: Places,
) -> None:
    """Give each frame the file of section `name` that agrees with it on the fields they share."""
    patterns = layout.patterns
    shared = [field for field in patterns[name].fields if field in patterns[first].fields]
    if not shared and len(files) > 1:
        problem = f"matches {len(files)} files, but shares no field with {first}.files"
        raise places.error((*name.split("."), "files"), problem)
    by_key, users = defaultdict(list), Counter[tuple[str, ...]]()
    for path, fields in files.items():
        by_key[_unpadded(fields, shared)].append(path)
    per_object = name == "instance" and layout.instance and layout.instance.per_object
    optional = name == "flow" or (name == "boxes" and layout.boxes and layout.boxes.optional)
    for entry in index.entries:
        key = _unpadded(entry.fields, shared)
        match by_key.get(key, []):
            case paths if per_object:
                entry.masks = paths
            case [path]:
                entry.files[name] = path
                if name.endswith("pose"):
                    entry.places[name] = users[key]
            case [one, other, *_]:
                index.refuse(entry, f"has two {name} files: {one} and {other}")
            case _ if not optional:
                index.refuse(entry, f"has no {name} file: {_missing(patterns[name], entry)}")
        users[key] += 1
    unused = (path for key, paths in by_key.items() if key not in users for path in paths)
    index.flaws += [Flaw(path, "files", f"has no {first} file to go with it") for path in unused]


def _check_flows(index: Index, layout: Layout) -> None:
    """The frame at the end of a sequence has nowhere to flow to, so it needs no file.

    A file whose field `next` names a frame that is not there is left aside.
    """
    if not (layout.flow and layout.sequence):
        return
    entries = index.entries if layout.flow.to == "next" else index.entries[::-1]
    pattern = layout.patterns["flow"]
    for entry, other in pairwise(entries):
        if "flow" not in entry.files:
            if entry.sequence == other.sequence:
                index.refuse(entry, f"has no flow file: {_missing(pattern, entry)}")
        elif "next" in pattern.fields and "next" not in entry.fields:
            (target,) = _unpadded(pattern.fields_of(entry.files["flow"]), ["next"])
            if target not in _unpadded(other.fields, list(other.fields)):
                del entry.files["flow"]


def _attach_annotations(index: Index, root: Path, layout: Layout) -> None:
    """A listed image is the frame of that file name or, among several, of that path."""
    assert layout.boxes
    users: dict[str, list[Entry]] = defaultdict(list)
    for entry in index.entries:
        if "boxes" in entry.files:
            users[entry.files["boxes"]].append(entry)
    for file, entries in users.items():
        try:
            listed = read_shared(root, file, layout.boxes)
        except FileError as error:
            raise InputError(str(error)) from None
        except ContentError as error:
            for entry in entries:
                index.refuse(entry, str(error))
            continue
        by_name = defaultdict(list)
        for entry in entries:
            by_name[entry.name.rpartition("/")[2]].append(entry)
        for name, annotated in listed:
            alike = by_name[name.rpartition("/")[2]]
            if len(alike) > 1:
                alike = [entry for entry in alike if f"/{entry.name}".endswith(f"/{name}")]
            if len(alike) != 1:
                problem = "could be any of several frames" if alike else "is not among the frames"
                index.flaws.append(Flaw(file, "files", f"lists {name}, which {problem}"))
            elif alike[0].annotated:
                index.refuse(alike[0], f"is listed twice in {file}")
            else:
                alike[0].annotated = annotated
        for entry in entries:
            if not entry.annotated and not layout.boxes.optional:
                index.refuse(entry, f"is not listed in {file}")


def _read_split_lists(
    index: Index, layout: Layout, root: Path, places: Places
) -> dict[str, list[str]]:
    """By a frame's name, the splits that list its path, its file's name or that name's stem."""
    if not layout.split_lists:
        return {}
    if not (lists := Pattern(layout.split_lists).find(root)):
        raise places.error(("split_lists",), f"matches no file in {root.absolute()}")
    known, splits = defaultdict(list), defaultdict(list)
    for entry in index.entries:
        for spelling in {entry.name, Path(entry.name).name, Path(entry.name).stem}:
            known[spelling].append(entry.name)
    for file, fields in sorted(lists.items()):
        text = (root / file).read_text("utf-8-sig", errors="surrogateescape")
        for line in dict.fromkeys(filter(None, map(str.strip, text.splitlines()))):
            if not (names := known[line.removeprefix("./")]):
                index.flaws.append(Flaw(file, "files", f"lists {line}, which is no frame"))
            for name in names:
                splits[name].append(fields["split"])
    return splits


def _assign_split(index: Index, layout: Layout, entry: Entry, listed: dict[str, list[str]]) -> None:
    if layout.split:
        entry.split = fill(layout.split, entry.fields)
    elif layout.splits or layout.split_lists:
        names = listed.get(entry.name) or [
            name
            for name, patterns in layout.splits.items()
            if any(fnmatchcase(entry.name, pattern) for pattern in patterns)
        ]
        if len(names) == 1:
            entry.split = names[0]
        else:
            index.refuse(entry, f"is in {' and '.join(names) or 'none'} of the splits")
