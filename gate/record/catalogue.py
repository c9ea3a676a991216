"""The clause on what a config names and cannot spell out: built-in models, textures and constants.

No ray can tell what a `car` should look like. So their hashes are published in catalogue.json,
which `make catalogue` rewrites after a change that was meant.
"""

import functools
import importlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import xxhash

from framegate.gate.clause import Declared, PooledClause, Tolerance
from framegate.renderer.data.archives import digest_of
from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.scene import SceneSection

PUBLISHED = Path(__file__).with_suffix(".json")


def _hash(arrays: Iterable[Array]) -> str:
    return xxhash.xxh3_64_hexdigest(b"".join(np.ascontiguousarray(array).data for array in arrays))


def hashes_of(library: Library, scene: SceneSection) -> dict[str, str]:
    hashes = {f"model {scene.form_of(n)}": _hash(model) for n, model in library.models.items()}
    hashes |= {f"texture {name}": _hash([image]) for name, image in library.textures.items()}
    for module in ("constants", f"worlds.{scene.world}"):
        for name, value in vars(
            importlib.import_module(f"framegate.renderer.spec.{module}")
        ).items():
            if name.isupper() and isinstance(value, int | float | tuple):
                hashes[f"constant {module}.{name}"] = xxhash.xxh3_64_hexdigest(repr(value).encode())
    return hashes


def _unlike_the_config(library: Library, program: Program, ids: dict[str, int]) -> Iterator[str]:
    """The user's own models, pictures and classes."""
    classes = program.model_classes()
    for name, model in library.models.items():
        if library.labels.get(name) != (ids[classes[name]] if name in classes else None):
            yield f"the class of {name}"
        if (asset := program.scene.assets.get(name)) and digest_of(model) != asset.digest:
            yield f"the asset {name}"
    for name, image in library.textures.items():
        if re.fullmatch("[0-9a-f]{32}", name) and digest_of([image]) != name:
            yield f"the imported texture {name}"


@functools.lru_cache(maxsize=2)
def _compare(declared: Declared) -> tuple[float, str]:
    assert declared.library and declared.program
    published = json.loads(PUBLISHED.read_bytes())
    found = hashes_of(declared.library, declared.program.scene)
    own = {f"model {name}" for name in declared.program.scene.assets}
    if altered := [n for n in found if n not in own and published.get(n, found[n]) != found[n]]:
        return len(altered), f"not as published: {', '.join(altered)}"
    if wrong := list(_unlike_the_config(declared.library, declared.program, declared.classes.ids)):
        return len(wrong), f"not as the config declares: {', '.join(wrong)}"
    others = [name for name in found if name not in {*published, *own} and name.startswith("model")]
    return 0, f"not built in, and so not checked: {', '.join(others)}" if others else ""


CATALOGUE = PooledClause(
    "catalogue",
    "The built-in models, textures and constants are those that this version publishes, and your "
    "own have the config's hashes and classes.",
    frozenset({"record"}),
    Tolerance(0, "entries", "exact"),
    lambda _: np.zeros(1),
    lambda _, declared: _compare(declared),
    of_each_camera=False,
)
