"""A few numbers, such as a pose, from JSON, YAML, text or an array."""

import functools
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.config.yamlfile import read_yaml
from framegate.factory.foreign.readers.containers import CONTAINERS, read_array
from framegate.factory.foreign.readers.errors import ContentError, no_such_key
from framegate.renderer.frame import Array

_DOCUMENTS = (".json", ".yaml", ".yml")
# The members of a mapping that stands for a list of numbers, in that list's order.
_MEMBERS = (("fx", "fy", "cx", "cy"), ("x", "y", "z", "w"), ("x", "y", "z"), ("min", "max"))


@functools.lru_cache(maxsize=4)
def _parsed(path: Path, modified_ns: int) -> Any:
    """Many frames may share one file."""
    if path.suffix.lower() in _DOCUMENTS:
        is_json = path.suffix.lower() == ".json"
        return json.loads(path.read_bytes()) if is_json else read_yaml(path).data
    lines = (line.partition("#")[0] for line in path.read_text("utf-8-sig").splitlines())
    return [words for line in lines if (words := re.findall(r"[^\s,;:\[\]]+", line))]


def read_document(path: Path, key: str | None = None) -> Any:
    """What lies at a dotted key. A number matches whatever its leading zeros."""
    value = _parsed(path, path.stat().st_mtime_ns)
    for step in key.split(".") if key else ():
        if isinstance(value, list):
            value = value[int(step)]
            continue
        spellings = [step, *([str(int(step)), int(step)] if step.isdecimal() else [])]
        if (found := next((one for one in spellings if one in value), None)) is None:
            raise no_such_key(step, list(map(str, value)))
        value = value[found]
    return value


def read_numbers(path: Path, key: str | None, row: int | None = None) -> Array:
    """Flattened. In a text file, the key is the word that begins the line.

    With `row`, only that line of a text, or that item of a list or an array, counted from 0.
    """
    if path.suffix.lower() in CONTAINERS:
        value: Any = read_array(path, key)
    elif path.suffix.lower() in _DOCUMENTS:
        value = read_document(path, key)
    else:
        value = read_document(path)
        if key:
            value = {words[0]: words[1:] for words in value}[key]
        elif row is None:
            value = [word for words in value for word in words]
        elif value and not re.search(r"(?<![a-z_])\d", " ".join(value[0]), re.IGNORECASE):
            value = value[1:]  # the names of the columns
    if row is not None:
        if row >= len(value):
            raise ContentError(f"has {len(value)} rows, too few for row {row}, counted from 0")
        value = value[row]
    if isinstance(value, dict):
        members = next((names for names in _MEMBERS if set(names) <= set(value)), None)
        if members is None:
            raise no_such_key(None, list(map(str, value)))
        value = [value[name] for name in members]
    return np.array(value, float).ravel()
