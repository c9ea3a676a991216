"""Meshes and textures as plain data, and their files, named by hash."""

import functools
import hashlib
import json
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import xxhash

from framegate.renderer.data.archives import digest_of, read_arrays, write_arrays
from framegate.renderer.frame import Array

LEVELS = 3
MAX_TRIANGLES = 250_000  # in one mesh
MAX_TEXTURE_SIDE = 1024
MAX_TEXELS = 2**26  # in all textures

# A triangle's `two_sided`. The back of a reversed one has the opposite normals.
ONE_SIDED, TWO_SIDED, REVERSED_BACK = range(3)
# The bits of its `see_through`.
CUT_OUT, GLASS = 1, 2
# A material's `maps`.
NORMAL_MAP, METALLIC_ROUGHNESS_MAP, EMISSION_MAP = range(MAPS := 3)

# A mesh bends at its joints, which all turn about its y. Joint 0 is its body, and never turns. A
# person's come in pairs, left then right, and a vehicle's wheels are the first pair.
THIGH, SHIN, FOOT, UPPER_ARM, FOREARM = range(1, JOINTS := 11, 2)
PARENTS = (0, 0, 0, THIGH, THIGH + 1, SHIN, SHIN + 1, 0, 0, UPPER_ARM, UPPER_ARM + 1)
# The joint that carries each keypoint.
KEYPOINT_JOINTS = (0,) * 7 + tuple(
    joint and joint + side for joint in (UPPER_ARM, FOREARM, 0, THIGH, SHIN) for side in (0, 1)
)
# A mesh's `motion`. What walks stands still when it stops, and keeps its lower foot on the ground.
RIGID, ROLLS, WALKS = range(3)
# A joint's angle from how it was built, in degrees and with the lower end going forward, after its
# mesh has travelled s at a phase of p = 360 s / cycle_m, is
#     spin x s + still + swing x (gait . (1, sin p, cos p, sin 2p, cos 2p)).
# It counts from the body, not from the joint's parent. `swing` is 1, or less in a slow walk.
JOINT = np.dtype([("pivot", "f4", 3), ("spin", "f4"), ("still", "f4"), ("gait", "f4", 5)])

VERTEX = np.dtype(
    [
        ("position", "f4", 3),
        ("normal", "f4", 3),
        ("uv", "f4", 2),
        ("colour", "u1", 4),  # coded as a texel is. A built-in material reads only its alpha,
        # as the share of the sky that its own mesh leaves open
        ("joint", "i4"),
    ]
)
TRIANGLE = np.dtype(
    [
        ("corners", "i4", 3),  # from its level's first vertex; anticlockwise seen from outside
        ("material", "i4"),
        ("surface", "i2"),  # samples of one pixel on one surface are shaded once
        ("two_sided", "i1"),
        ("see_through", "i1"),
    ]
)
MATERIAL = np.dtype(
    [
        ("colour", "f4", 3),  # linear
        ("paint", "i4"),  # which of its model's paints multiplies it, or -1
        ("texture", "i4"),  # or -1 for its paint's pattern
        ("cells", "i4", 2),  # of a sheet: its paint's `variant` moves it by whole ones
        ("gloss", "f4"),  # these four are multiplied by the texture's alpha
        ("glow", "f4"),  # times the light's `windows`
        ("beam", "f4"),  # times the light's `headlamps`, on a thing that has a speed
        ("emission", "f4"),
        ("tile_m", "f4"),  # how much of a surface one repeat of its texture covers
        # If set, it is glTF's metallic-roughness material. The rest then stands in for the four
        # above, and the texture's alpha is opacity.
        ("pbr", "i4"),
        *((name, "f4") for name in ("metallic", "roughness", "normal_scale")),
        ("emissive", "f4", 3),
        ("cutoff", "f4"),  # a cut-out is absent where its texture's alpha, of 255, is under this
        ("opacity", "f4"),  # of glass, times the texture's and the vertices' alpha
        ("transmission", "f4"),  # of glass: the share that lets light through in its own colour
        ("maps", "i4", MAPS),  # textures, or -1
        ("map_from_uv", "f4", (MAPS, 2, 3)),
    ]
)
MESH = np.dtype(
    [
        ("label", "i4"),  # unless the library gives its model another
        ("state", "i4"),  # as an object's
        ("layer", "i4"),  # above 0 it is a decal, which shows over lower layers in its plane
        ("casts_shadow", "i4"),
        ("stretches", "i4"),  # if set, scaling it repeats its texture
        ("has_next_part", "i4"),  # if set, the next mesh always comes with it, as a rider's bicycle
        ("has_lamp", "i4"),
        ("has_headlamps", "i4"),
        ("has_keypoints", "i4"),
        ("lamp", "f4", 3),
        ("keypoints", "f4", (17, 3)),
        ("motion", "i4"),
        ("cycle_m", "f4"),
        ("joints", JOINT, JOINTS),
        ("base_width_m", "f4"),
        ("low", "f4", 3),  # its bounds
        ("high", "f4", 3),
        ("room_low", "f4", (2, 3)),  # the room that all its parts take: their foot, which is
        ("room_high", "f4", (2, 3)),  # centred on the origin, and what hangs overhead
        ("error_m", "f4", LEVELS),  # the furthest that each level is from level 0, or the reverse
        ("first_vertex", "i4", LEVELS),
        ("vertex_count", "i4", LEVELS),
        ("first_triangle", "i4", LEVELS),
        ("triangle_count", "i4", LEVELS),
    ]
)


class Model(NamedTuple):
    """The variants of one kind of thing. Each faces +x and stands on z = 0, in metres."""

    meshes: Array
    vertices: Array
    triangles: Array
    materials: Array
    textures: Array  # the names that `materials` index
    paints: Array  # likewise


class Imported(NamedTuple):
    """A user's model with its textures."""

    model: Model
    textures: dict[str, Array]


def _within(values: Array, low: int, stop: int | Array) -> bool:
    return bool(np.all((values >= low) & (values < stop)))


def _indexes_safely(model: Model) -> bool:
    types = (MESH, VERTEX, TRIANGLE, MATERIAL)
    if any(a.dtype != dtype or a.ndim != 1 for a, dtype in zip(model, types, strict=False)):
        return False
    meshes, triangles = model.meshes, model.triangles
    starts, counts = meshes["first_triangle"].ravel(), meshes["triangle_count"].ravel()
    vertices = meshes["vertex_count"].ravel()
    if not (
        len(meshes) > 0
        and not meshes["has_next_part"][-1]
        and _within(counts, 1, MAX_TRIANGLES + 1)
        and _within(vertices, 1, 3 * MAX_TRIANGLES + 1)
        and _within(starts, 0, len(triangles) - counts + 1)
        and _within(meshes["first_vertex"].ravel(), 0, len(model.vertices) - vertices + 1)
        and _within(model.vertices["joint"], 0, JOINTS)
        and _within(triangles["material"], 0, len(model.materials))
        and _within(model.materials["paint"], -1, len(model.paints))
        and _within(model.materials["texture"], -1, len(model.textures))
        and _within(model.materials["maps"], -1, len(model.textures))
    ):
        return False
    corners = np.append(triangles["corners"], 0).astype(np.uint32)  # a negative one is then huge
    levels = 3 * np.column_stack([starts, starts + counts]).astype(np.int64).ravel()
    return _within(np.maximum.reduceat(corners, levels)[::2], 0, vertices)


def _is_texture(image: Array) -> bool:
    side = len(image)
    square = image.shape == (side, side, 4) and image.dtype == np.uint8
    return square and side.bit_count() == 1 and side <= MAX_TEXTURE_SIDE


def _hash_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).digest()


_latest = threading.local()  # that was loaded. Threads must not share the witness's trees of one


@dataclass(frozen=True, eq=False)
class Library:
    """All that a program's records refer to. Kernels index it unchecked, so it checks itself."""

    models: dict[str, Model]
    textures: dict[str, Array]  # square RGBA, holding 255 x the square root of linear colour
    pools: dict[str, dict[str, float]]  # the models, with weights, that a name in a config draws on
    labels: dict[str, int]  # the models whose class the config decides; of a first part

    def __post_init__(self) -> None:
        for name, model in self.models.items():
            if not _indexes_safely(model) or not set(model.textures) <= set(self.textures):
                raise ValueError(f"the model {name!r} is not well formed")
        if not all(name in self.models and 0 <= n < 256 for name, n in self.labels.items()):
            raise ValueError("a class is given to no model, or does not fit a byte")
        if not all(map(_is_texture, self.textures.values())):
            raise ValueError("a texture is not a square of RGBA bytes with a power of 2 a side")
        if sum(len(image) ** 2 for image in self.textures.values()) > MAX_TEXELS:
            raise ValueError(f"the textures have over {MAX_TEXELS:,} texels in all")

    def save(self, folder: Path, written: Callable[[str], bytes | None] = lambda _: None) -> None:
        """`written` may give a file by its hash, which is quicker than compressing it again."""
        folder.mkdir(parents=True, exist_ok=True)

        def store(arrays: Sequence[Array]) -> str:
            name = digest_of(arrays)
            (folder / f"{name}.npz").write_bytes(written(name) or write_arrays(arrays))
            return name

        index = {
            "models": {name: store(model) for name, model in self.models.items()},
            "textures": {name: store([image]) for name, image in self.textures.items()},
            "pools": self.pools,
            "labels": self.labels,
        }
        (folder / "index.json").write_text(json.dumps(index, indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Library":
        """Raises ValueError if a file is not what its name says.

        The same bytes give a thread the same object as last time, so its caches still hold.
        """
        files = sorted(path for path in folder.iterdir() if path.is_file())
        key = tuple((path.name, _hash_of(path)) for path in files)
        if getattr(_latest, "key", None) != key:
            _latest.library, _latest.key = cls._read(folder), key
        library: Library = _latest.library
        return library

    @classmethod
    def _read(cls, folder: Path) -> Self:
        def fetch(name: str) -> list[Array]:
            if not re.fullmatch("[0-9a-f]{32}", name):
                raise ValueError(f"{folder / 'index.json'} is damaged: {name!r} is no hash")
            arrays = read_arrays(folder / f"{name}.npz")
            if digest_of(arrays) != name:
                raise ValueError(f"{folder / name}.npz is damaged: its hash differs from its name")
            return arrays

        try:
            index = json.loads((folder / "index.json").read_bytes())
            models = {name: Model(*fetch(file)) for name, file in index["models"].items()}
            textures = {name: fetch(file)[0] for name, file in index["textures"].items()}
            return cls(models, textures, index["pools"], index["labels"])
        except (KeyError, TypeError, AttributeError, IndexError, json.JSONDecodeError) as error:
            raise ValueError(f"{folder / 'index.json'} is damaged: {error!r}") from error

    @functools.cached_property
    def first_mesh(self) -> dict[str, int]:
        """A record numbers the meshes model by model."""
        counts = [len(model.meshes) for model in self.models.values()]
        return dict(zip(self.models, np.cumsum([0, *counts]).tolist(), strict=False))
