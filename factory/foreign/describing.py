"""A folder's layout: from a file, or else from what the folder's own files state."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from framegate.factory.config.loading import parse_setting
from framegate.factory.config.yamlfile import Document, Places, read_yaml
from framegate.factory.foreign.generators import (
    blender,
    bop,
    exports,
    named,
    replicator,
    tartanair,
    unity,
)
from framegate.factory.foreign.generators.listing import Listing, Recognised
from framegate.factory.foreign.layout import Layout
from framegate.factory.foreign.patterns import Pattern
from framegate.factory.foreign.readers.errors import FileError
from framegate.gate.errors import InputError

LAYOUT = "layout.yaml"

_RECOGNISERS = (
    *(exports.own_export, unity.solo, bop.bop, bop.nvisii, tartanair.tartanair),
    *(blender.blenderproc_hdf5, blender.blenderproc_coco, blender.kubric),
    *(replicator.basic_writer, named.by_names),
)
_KNOWN = "Unity, BOP, BlenderProc, Kubric, NViSII, Replicator, TartanAir, CARLA or framegate"


@dataclass(frozen=True)
class Described:
    layout: Layout
    places: Places
    root: Path
    generator: str | None = None  # if it was recognised
    unstated: Sequence[str] = ()

    @property
    def text(self) -> str:
        """As a file that serves from any folder."""
        data = self.layout.model_dump(mode="json", exclude_unset=True, exclude={"root"})
        return _as_yaml({"root": str(self.root.resolve())} | data)


def _as_yaml(data: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.representer.sort_base_mapping_type_on_output, yaml.width = False, 100
    yaml.dump(data, text)
    return text.getvalue()


def _splits(listing: Listing, layout: dict[str, Any]) -> dict[str, list[str]]:
    """If every frame lies under a folder whose name begins with train, val or test."""
    if "image" not in layout or layout.keys() & {"split", "split_lists"}:
        return {}
    found = [
        re.search(r"(?:^|/)((train|val|test)[a-z_]*)/", path)
        for path in Pattern(layout["image"]["files"]).find(listing.root)
    ]
    splits: dict[str, list[str]] = {}
    for folder, split in sorted({one.groups() for one in found if one} if all(found) else ()):
        splits.setdefault(split, []).extend([f"{folder}/*", f"*/{folder}/*"])
    return splits if len(splits) > 1 else {}


def _recognise(root: Path) -> Recognised:
    listing = Listing(root)
    for recognise in _RECOGNISERS:
        try:
            found = recognise(listing)
        except FileError as error:
            raise InputError(f"{root}: {error}") from None
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            problem = f"its metadata is not in the form of {recognise.__name__} ({error!r})"
            raise InputError(f"{root}: {problem}; write a layout for it") from None
        if found:
            splits = _splits(listing, found.layout)
            return found._replace(layout=found.layout | {"splits": splits}) if splits else found
    raise InputError(
        f"{root}: its files are not those of {_KNOWN}. "
        "Write a layout for it; --init KIND prints one to start from"
    )


def _apply(document: Document, setting: str) -> str:
    """A null takes the key out. Returns the key."""
    key, value, place = parse_setting(setting)
    (*path, last), section = key.split("."), document.data
    for part in path:
        if not isinstance(section.get(part), dict):
            section[part] = {}
        section = section[part]
    section[last] = value
    if value is None:
        del section[last]
    document.places.lines[(*path, last)] = place
    return key


def describe(path: Path, settings: Sequence[str] = ()) -> Described:
    """`path` is a layout, or a folder, which may hold a `layout.yaml`. Settings are `key=value`."""
    if path.is_dir() and not (path / LAYOUT).exists():
        found = _recognise(path)
        document, folder = Document(found.layout, Places({(): f"the layout for {path}"})), path
    else:
        path = path / LAYOUT if path.is_dir() else path
        found, document, folder = None, read_yaml(path), path.parent
    keys = [_apply(document, setting) for setting in settings]
    answered = [*keys, *["camera.fov_deg"] * ("camera" in document.data)]
    unstated = [
        text
        for text in (found.unstated if found else ())
        if not any(f"--set {key}=" in text for key in answered)
    ]
    try:
        layout = document.validate(Layout)
    except InputError as error:
        if not found:
            raise
        asked = "".join(f"\nNo file says {text}" for text in unstated)
        raise InputError(
            f"{path} looks like the output of {found.generator}:\n\n"
            f"{_as_yaml(document.data)}\n{error}{asked}"
        ) from None
    root = folder / Path(layout.root).expanduser()
    if not root.is_dir():
        raise document.places.error(("root",), f"{root} is not a folder")
    return Described(layout, document.places, root, found.generator if found else None, unstated)
