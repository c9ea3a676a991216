"""Meshes and textures as plain data, and their files, named by hash."""

import functools
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import xxhash

from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.record import PAINTS
from framegate.renderer.spec.program import PATTERNS

LEVELS = 3
MAX_TRIANGLES = 250_000  # in one mesh
MAX_TEXTURE_SIDE = 1024
MAX_TEXELS = 2**26  # in all textures
_MAX_FILE_BYTES = 2**28

VERTEX = np.dtype([("position", "f4", 3), ("normal", "f4", 3), ("uv", "f4", 2)])
TRIANGLE = np.dtype(
    [
        ("corners", "i4", 3),  # from its level's first vertex; anticlockwise seen from outside
        ("material", "i4"),
        ("surface", "i2"),  # samples of one pixel on one surface are shaded once
        ("two_sided", "i2"),
    ]
)
MATERIAL = np.dtype(
    [
        ("colour", "f4", 3),  # linear
        ("paint", "i4"),  # which drawn paint multiplies it, or -1
        ("texture", "i4"),  # or -1 for its paint's pattern
        ("gloss", "f4"),  # these three are multiplied by the texture's alpha
        ("glow", "f4"),  # times the light's `windows`
        ("emission", "f4"),
    ]
)
MESH = np.dtype(
    [
        ("label", "i4"),
        ("layer", "i4"),  # above 0 it lies flat on the ground, over all lower layers
        ("stretches", "i4"),  # if set, scaling it repeats its texture
        ("escorted", "i4"),  # if set, the next mesh always comes with it, as a rider's bicycle
        ("paints", "i4"),  # a bit for each paint on it or its escort
        ("has_lamp", "i4"),
        ("has_keypoints", "i4"),
        ("lamp", "f4", 3),
        ("keypoints", "f4", (17, 3)),
        ("low", "f4", 3),  # its bounds
        ("high", "f4", 3),
        ("room_low", "f4", (2, 3)),  # the room that it and its escort take: their foot, which is
        ("room_high", "f4", (2, 3)),  # centred on the origin, and what hangs overhead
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


class Imported(NamedTuple):
    """A user's model with its textures."""

    model: Model
    textures: dict[str, Array]


class PackedLibrary(NamedTuple):
    """A library as kernels read it."""

    meshes: Array
    vertices: Array
    triangles: Array
    materials: Array
    texels: Array  # uint32 RGBA; see `_rip_map`
    first_texel: Array  # by texture; the patterns come first, in order, and then the clouds
    texture_side: Array


CLOUDS = len(PATTERNS)


class Variants(NamedTuple):
    """The meshes that each model name can stand for: those of name i start at `first[i]`."""

    first: Array
    mesh: Array
    up_to: Array  # the `variant` draw below which it is taken


def digest_of(arrays: Sequence[Array]) -> str:
    digest = xxhash.xxh3_128()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def write_arrays(arrays: Sequence[Array]) -> bytes:
    """An .npz, at a quicker level of compression than numpy's."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, array in enumerate(arrays):
            with archive.open(f"arr_{number}.npy", "w") as member:
                np.save(member, array)
    return buffer.getvalue()


def _read_array(content: bytes) -> Array:
    """Of an .npy. `np.load` would slow every start: it copies rows a field at a time."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(file)
    values = np.frombuffer(bytearray(memoryview(content)[file.tell() :]), dtype)
    return values.reshape(shape, order="F" if by_columns else "C")


def read_arrays(path: Path | io.BytesIO) -> list[Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to over {_MAX_FILE_BYTES:,} bytes")
            return [_read_array(archive.read(member)) for member in archive.infolist()]
    except (ValueError, EOFError, MemoryError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def _halvings(image: Array) -> Array:
    """The image, then its halves down to one row, then a spare row."""
    levels = [image]
    while len(levels[-1]) > 1:
        levels.append((levels[-1][::2] + levels[-1][1::2] + 1) >> 1)
    return np.concatenate([*levels, levels[-1]])


def _transposed(image: Array) -> Array:
    """Of four uint16 a texel, which move faster as one number."""
    return image.view(np.uint64).swapaxes(0, 1).copy().view(np.uint16)


def _rip_map(texture: Array) -> Array:
    """A texture of side n, halved along each axis separately, in a square of side 2 n.

    The copy that is w wide and h high starts at column 2 (n - w) and row 2 (n - h). A road seen at
    a grazing angle is thus blurred along its length and stays sharp across.
    """
    wide = _transposed(_halvings(_transposed(texture.astype(np.uint16, order="C"))))
    return _halvings(wide).astype(np.uint8).view("<u4").ravel()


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
        and not meshes["escorted"][-1]
        and _within(counts, 1, MAX_TRIANGLES + 1)
        and _within(vertices, 1, 3 * MAX_TRIANGLES + 1)
        and _within(starts, 0, len(triangles) - counts + 1)
        and _within(meshes["first_vertex"].ravel(), 0, len(model.vertices) - vertices + 1)
        and _within(triangles["material"], 0, len(model.materials))
        and _within(model.materials["paint"], -1, len(PAINTS))
        and _within(model.materials["texture"], -1, len(model.textures))
    ):
        return False
    corners = np.append(triangles["corners"], 0).astype(np.uint32)  # a negative one is then huge
    levels = 3 * np.column_stack([starts, starts + counts]).astype(np.int64).ravel()
    return _within(np.maximum.reduceat(corners, levels)[::2], 0, vertices)


def _is_texture(image: Array) -> bool:
    side = len(image)
    square = image.shape == (side, side, 4) and image.dtype == np.uint8
    return square and side.bit_count() == 1 and side <= MAX_TEXTURE_SIDE


@dataclass(frozen=True, eq=False)
class Library:
    """All that a program's records refer to. Kernels index it unchecked, so it checks itself."""

    models: dict[str, Model]
    textures: dict[str, Array]  # square RGBA, holding 255 x the square root of linear colour
    pools: dict[str, dict[str, float]]  # the models, with weights, that a name in a config draws on

    def __post_init__(self) -> None:
        for name, model in self.models.items():
            if not _indexes_safely(model) or not set(model.textures) <= set(self.textures):
                raise ValueError(f"the model {name!r} is not well formed")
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
        }
        (folder / "index.json").write_text(json.dumps(index, indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Raises ValueError if a file is not what its name says."""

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
            return cls(models, textures, index["pools"])
        except (KeyError, TypeError, AttributeError, IndexError, json.JSONDecodeError) as error:
            raise ValueError(f"{folder / 'index.json'} is damaged: {error!r}") from error

    @functools.cached_property
    def first_mesh(self) -> dict[str, int]:
        counts = [len(model.meshes) for model in self.models.values()]
        return dict(zip(self.models, np.cumsum([0, *counts]).tolist(), strict=False))

    def variants(self, names: Sequence[str]) -> Variants:
        first, meshes, up_to = [0], [], []
        for name in names:
            shares: list[float] = []
            for member, weight in self.pools.get(name, {}).items():
                escorts = np.roll(self.models[member].meshes["escorted"], 1)
                leaders = np.flatnonzero(escorts == 0) + self.first_mesh[member]
                meshes += leaders.tolist()
                shares += [weight / len(leaders)] * len(leaders)
            up_to += (np.cumsum(shares) / sum(shares)).tolist()
            first.append(len(meshes))
        return Variants(np.array(first), np.array(meshes, np.int64), np.array(up_to, float))

    @functools.cached_property
    def packed(self) -> PackedLibrary:
        # A pattern that the program never draws is left out of the library, and reads as plain.
        order = list(dict.fromkeys([*PATTERNS, "clouds", *self.textures]))
        images = [self.textures.get(name, self.textures["plain"]) for name in order]
        maps = [_rip_map(image) for image in images]
        models = self.models.values()
        meshes, vertices, triangles, materials = (
            Rows.join([model[part] for model in models]) for part in range(4)
        )
        meshes.rows["first_vertex"] += vertices.starts[meshes.owners(), None]
        meshes.rows["first_triangle"] += triangles.starts[meshes.owners(), None]
        triangles.rows["material"] += materials.starts[triangles.owners()]
        for number, model in enumerate(models):
            numbers = np.array([*map(order.index, model.textures), -1])
            materials.of(number)["texture"] = numbers[model.materials["texture"]]
        return PackedLibrary(
            meshes.rows,
            vertices.rows,
            triangles.rows,
            materials.rows,
            np.concatenate(maps),
            np.cumsum([0, *map(len, maps[:-1])], dtype=np.int32),
            np.array([len(image) for image in images], np.int32),
        )
