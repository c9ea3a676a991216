"""Turns a user's glTF, GLB and OBJ files into models of the library."""

import io
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from PIL import Image

from framegate.factory.config.yamlfile import Places
from framegate.renderer.data.archives import digest_of
from framegate.renderer.data.library import MAX_TEXTURE_SIDE, MAX_TRIANGLES, Imported, Library
from framegate.renderer.frame import Array
from framegate.renderer.models.packing import pack
from framegate.renderer.models.shapes import Material, Mesh, Shape, cross, unit
from framegate.renderer.numeric.exact import exp, log
from framegate.renderer.spec.assets import Asset
from framegate.renderer.spec.program import Program

MAX_FILE_BYTES = 2**28
MAX_IMAGE_PIXELS = 8192**2
MAX_TEXTURES = 32  # in one model
MAX_SIZE_M = 200.0

_SUFFIXES = (".gltf", ".glb", ".obj")
_GLOSS = 0.3
# A coarser level merges vertices on a grid of so many cells, if there are over so many triangles.
_COARSER = ((64, 2000), (20, 500))

AnyProgram = TypeVar("AnyProgram", bound=Program)


class _Part(NamedTuple):
    """Triangles of one material, with x ahead, y left and z up."""

    positions: Array
    normals: Array
    uvs: Array
    faces: Array
    material: Material


def _linear(srgb: Array) -> Array:
    shown = srgb / 255.0
    return np.where(shown <= 0.04045, shown / 12.92, exp(2.4 * log((shown + 0.055) / 1.055)))


def _texture(image: Image.Image) -> Array:
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise ValueError(f"it has a texture over the limit of {MAX_IMAGE_PIXELS:,} pixels")
    side = min(1 << (max(image.size) - 1).bit_length(), MAX_TEXTURE_SIDE)
    resized = image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR)
    roots = np.floor(255 * np.sqrt(_linear(np.arange(256))) + 0.5).astype(np.uint8)
    return np.dstack([roots[np.asarray(resized)], np.full((side, side), 255, np.uint8)])


def _read(path: Path) -> Any:
    """trimesh passes over a texture or a material that it cannot read; here that is an error."""
    from trimesh import load, resolvers

    unread: list[str] = []

    class Strict(resolvers.FilePathResolver):  # type: ignore[misc]
        def get(self, name: str) -> bytes:
            unread.append(name)
            data: bytes = super().get(name)
            if Path(name).suffix.lower() in Image.registered_extensions():
                Image.open(io.BytesIO(data)).verify()
            unread.pop()
            return data

    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"it is not one of {', '.join(_SUFFIXES)}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_FILE_BYTES:,} bytes")
    try:
        return load(path, resolver=Strict(path), force="scene", process=False)
    finally:
        if unread:
            raise ValueError(
                f"it needs {unread[0]}, which is missing, unreadable or outside its folder"
            )


class _Importer:
    def __init__(self) -> None:
        self.textures: dict[str, Array] = {}
        self._names: dict[int, str] = {}

    def _name(self, image: Image.Image) -> str:
        if id(image) not in self._names:
            texture = _texture(image)
            name = self._names[id(image)] = digest_of([texture])
            self.textures[name] = texture
            if len(self.textures) > MAX_TEXTURES:
                raise ValueError(f"it has over the limit of {MAX_TEXTURES} textures")
        return self._names[id(image)]

    def _materials(self, mesh: Any) -> list[tuple[Material, Array]]:
        """Each material of a mesh, with the faces that have it."""
        visual = mesh.visual
        if visual.kind != "texture":
            colours, which = np.unique(visual.face_colors[:, :3] | 7, axis=0, return_inverse=True)
            return [
                (Material(tuple(_linear(colour)), gloss=_GLOSS), mesh.faces[which.ravel() == n])
                for n, colour in enumerate(colours)
            ]
        declared = visual.material
        if hasattr(declared, "baseColorFactor"):
            image, factor = declared.baseColorTexture, declared.baseColorFactor
        else:  # an OBJ's map takes the place of its diffuse colour
            image, factor = declared.image, declared.diffuse if declared.image is None else None
        colour = (1.0, 1.0, 1.0) if factor is None else tuple(factor[:3] / 255)
        texture = None if image is None or visual.uv is None else self._name(image)
        return [(Material(colour, texture=texture, gloss=_GLOSS), mesh.faces)]

    def parts(self, scene: Any) -> list[_Part]:
        placed = [scene.graph[node] for node in sorted(scene.graph.nodes_geometry)]
        placed = [
            (m, scene.geometry[name])
            for m, name in placed
            if hasattr(scene.geometry[name], "faces")
        ]
        triangles = sum(len(mesh.faces) for _, mesh in placed)
        if not 0 < triangles <= MAX_TRIANGLES:
            raise ValueError(
                f"it has {triangles:,} triangles; a model needs 1 to {MAX_TRIANGLES:,}"
            )
        parts = []
        for matrix, mesh in placed:
            # Files have y up and face +z. No matrix product here: its last bit depends on the CPU.
            x, y, z, origin = matrix[[2, 0, 1]].T
            points = np.asarray(mesh.vertices).T[..., None]
            normals = mesh.vertex_normals.T[..., None]
            positions = points[0] * x + points[1] * y + points[2] * z + origin
            turned = normals[0] * cross(y, z) + normals[1] * cross(z, x) + normals[2] * cross(x, y)
            turned = np.round(unit(turned * np.sign(sum(x * cross(y, z)))), 4)
            uv = getattr(mesh.visual, "uv", None)
            uvs = np.zeros((len(positions), 2)) if uv is None else uv * (1, -1) + (0, 1)
            if not all(np.isfinite(values).all() for values in (positions, turned, uvs)):
                raise ValueError("it holds NaN or infinity")
            parts += [_Part(positions, turned, uvs, faces, m) for m, faces in self._materials(mesh)]
        return parts


def _are_new(triangles: Array, seen: set[bytes]) -> Array:
    """Whether each has other corners than all before it, in whatever order."""
    corners = np.sort((triangles + 0.0).view("V24").reshape(-1, 3), axis=1)  # + 0 makes -0 into 0
    new = np.zeros(len(corners), bool)
    for row, key in enumerate(map(np.ndarray.tobytes, corners)):
        new[row] = key not in seen
        seen.add(key)
    return new


def _shape(parts: list[_Part], cell_m: float) -> Shape:
    """With vertices moved to a grid, and without the triangles that this collapses.

    Every triangle is drawn from both sides, so of those that coincide only the first is kept.
    """
    shape, seen = Shape(), set[bytes]()
    for part in parts:
        positions = np.round(part.positions / cell_m) * cell_m
        a, b, c = positions[part.faces.T]
        solid = part.faces[cross(b - a, c - a).any(axis=1)]
        used, faces = np.unique(solid[_are_new(positions[solid], seen)], return_inverse=True)
        if len(used):
            corners = faces.reshape(-1, 3)
            shape.add(
                positions[used], part.normals[used], part.uvs[used], corners, part.material, True
            )
    return shape


def import_asset(asset: Asset, folder: Path) -> Imported:
    """Raises ValueError or OSError, saying what is wrong with the file."""
    importer = _Importer()
    parts = importer.parts(_read(folder / asset.file))
    points = np.concatenate([part.positions[part.faces.ravel()] for part in parts])
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    real, own = (asset.length_m, extent[0]) if asset.length_m else (asset.height_m or 0, extent[2])
    if not extent.max() * real < MAX_SIZE_M * own:
        raise ValueError(
            f"at that size it is over {MAX_SIZE_M:g} m across; it must have y up and face +z"
        )
    parts = [part._replace(positions=(part.positions - low) * (real / own)) for part in parts]

    levels = [_shape(parts, 1e-4)]
    if not levels[0].faces:
        raise ValueError("none of its triangles has any area")
    for cells, most in _COARSER:
        coarser = _shape(parts, extent.max() * real / own / cells)
        worthwhile = sum(len(faces) for faces, _, _ in levels[-1].faces) > most and coarser.faces
        levels.append(coarser if worthwhile else levels[-1])
    model = pack([[Mesh("unlabelled", levels)]])
    return Imported(model, {str(name): importer.textures[name] for name in model.textures})


def _digest(content: Imported) -> str:
    return digest_of(content.model)  # it names its textures by their hashes


def _with(program: AnyProgram, contents: dict[str, Imported]) -> AnyProgram:
    assets = {
        name: asset.model_copy(
            update={"content": contents[name], "digest": _digest(contents[name])}
        )
        for name, asset in program.scene.assets.items()
    }
    return program.model_copy(update={"scene": program.scene.model_copy(update={"assets": assets})})


def load_assets(program: AnyProgram, places: Places, folder: Path = Path()) -> AnyProgram:
    """The program with each asset's content and digest, read from its file."""
    named = {name for group in program.scene.things.values() for name in group.model.names}
    contents = {}
    for name, asset in program.scene.assets.items():
        key = ("scene", "assets", name)
        if not named & {name, asset.joins or asset.label}:
            raise places.error(
                key, "nothing would place it: set `joins`, or name it as a `model` in scene.things"
            )
        try:
            contents[name] = import_asset(asset, folder)
        except ImportError as error:
            raise places.error(
                key, f"needs the extra `assets` to be installed ({error})"
            ) from error
        except Exception as error:  # trimesh's parsers raise all sorts
            raise places.error((*key, "file"), f"cannot use {asset.file}: {error}") from error
        if asset.digest not in (None, _digest(contents[name])):
            raise places.error((*key, "digest"), f"is not that of {asset.file} as it is now")
    return _with(program, contents)


def restore_assets(program: AnyProgram, library: Library) -> AnyProgram:
    """The program with each asset's content from a release's library, so no file is needed."""
    contents = {}
    for name, asset in program.scene.assets.items():
        model = library.models.get(name)
        if model is None or digest_of(model) != asset.digest:
            raise ValueError(f"the library does not hold the asset {name!r} that the config names")
        contents[name] = Imported(model, {str(t): library.textures[t] for t in model.textures})
    return _with(program, contents)
