"""Which of the photographs' classes each of a release's is taught as."""

import re
from collections.abc import Iterable, Mapping, Sequence

from framegate.gate.errors import InputError

_IGNORED = {"unlabelled", "unlabeled", "void", "ignore", "ignored"}
# Other data sets' names for a built-in class; then the class that holds it where there is none.
_NEAREST = {
    "road": ("street",),
    "sidewalk": ("pavement", "footpath"),
    "building": ("buildings", "construction"),
    "wall": ("building",),
    "fence": ("barrier",),
    "pole": ("column_pole", "poles"),
    "traffic_sign": ("sign", "sign_symbol", "signsymbol", "sign_or_light"),
    "traffic_light": ("light", "traffic_sign"),
    "vegetation": ("tree", "trees", "nature"),
    "terrain": ("grass", "vegetation"),
    "person": ("pedestrian", "people", "human"),
    "rider": ("cyclist", "bicyclist", "person"),
    "bicycle": ("bike", "cyclist", "bicyclist"),
    "car": ("vehicle",),
    "truck": ("lorry", "car"),
    "bus": ("car",),
    "motorcycle": ("motorbike", "car"),
}


def _plain(name: str) -> str:
    return re.sub(r"[\s/-]+", "_", name.strip().lower())


def graded(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if _plain(name) not in _IGNORED]


def _nearest(name: str, theirs: Mapping[str, str]) -> str | None:
    if name in theirs:
        return theirs[name]
    return next(filter(None, (_nearest(other, theirs) for other in _NEAREST.get(name, ()))), None)


def taught_as(
    ours: Sequence[str], theirs: Sequence[str], renames: Mapping[str, str]
) -> dict[str, str | None]:
    """None for a class that is left out of training."""
    for old, new in renames.items():
        if old not in ours:
            raise InputError(f"--rename {old}={new}: the release has {', '.join(ours)}")
        if new not in theirs and _plain(new) not in _IGNORED:
            raise InputError(
                f"--rename {old}={new}: the exam has {', '.join(theirs)}, or write ignore"
            )
    by_plain_name = {_plain(name): name for name in theirs}
    found = {name: renames.get(name) or _nearest(_plain(name), by_plain_name) for name in ours}
    if not set(found.values()) & set(theirs):
        raise InputError(
            f"none of the release's classes is among {', '.join(theirs)}; pair them with --rename"
        )
    return {name: new if new in theirs else None for name, new in found.items()}
