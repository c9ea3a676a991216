"""The clause on what a config names and cannot spell out: built-in models, textures and constants.

No ray can tell what a `car` should look like. So their hashes are published in catalogue.json,
which `make catalogue` rewrites after a change that was meant.
"""

import functools
import importlib
import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import xxhash

from framegate.gate.clause import Declared, PooledClause, Tolerance
from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array

PUBLISHED = Path(__file__).with_suffix(".json")


def _hash(arrays: Iterable[Array]) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(np.ascontiguousarray(array).data for array in arrays))


def hashes_of(library: Library, world: str) -> dict[str, str]:
    hashes = {f"model {name}": _hash(model) for name, model in library.models.items()}
    hashes |= {f"texture {name}": _hash([image]) for name, image in library.textures.items()}
    for module in ("constants", f"worlds.{world}"):
        for name, value in vars(
            importlib.import_module(f"framegate.renderer.spec.{module}")
        ).items():
            if name.isupper() and isinstance(value, int | float | tuple):
                hashes[f"constant {module}.{name}"] = xxhash.xxh3_64_hexdigest(repr(value).encode())
    return hashes


@functools.lru_cache(maxsize=2)
def _compare(declared: Declared) -> tuple[float, str]:
    assert declared.library and declared.program
    published = json.loads(PUBLISHED.read_bytes())
    found = hashes_of(declared.library, declared.program.scene.world)
    if altered := [name for name in found if published.get(name, found[name]) != found[name]]:
        return len(altered), f"not as published: {', '.join(altered)}"
    others = [name for name in found if name not in published and name.startswith("model")]
    return 0, f"not built in, and so not checked: {', '.join(others)}" if others else ""


CATALOGUE = PooledClause(
    "catalogue",
    "The built-in models, textures and constants are those that this version publishes.",
    frozenset({"record"}),
    Tolerance(0, "entries", "exact"),
    lambda _: np.zeros(1),
    lambda _, declared: _compare(declared),
)
