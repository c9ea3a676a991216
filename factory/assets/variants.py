"""Turns each file of an asset, and each of its poses, into a mesh of one model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from framegate.factory.assets.affine import rotate
from framegate.factory.assets.duplicates import without_duplicates
from framegate.factory.assets.files import SUFFIXES, files_at
from framegate.factory.assets.gltf.reading import GltfFile
from framegate.factory.assets.levels import count_triangles, levels_of
from framegate.factory.assets.materials import Surface, surfaces_of
from framegate.factory.assets.obj.reading import ObjFile
from framegate.factory.assets.parts import NORMAL, POSITION, Pose, check_triangles, matches
from framegate.factory.assets.textures import Textures
from framegate.renderer.data.library import MATERIAL, MESH, TRIANGLE, VERTEX, Imported
from framegate.renderer.frame import Array
from framegate.renderer.models.packing import pack
from framegate.renderer.models.shapes import Mesh, cross, length
from framegate.renderer.spec.assets import Asset

MAX_SIZE_M = 200.0
MIN_SIZE_M = 0.001
MAX_SURFACES = 4096  # in one mesh
MAX_MODEL_BYTES = 2**28 - 2**20  # what a release can read back
MAX_VARIANTS = 4096

_NAMES_SHOWN = 100


class UnknownName(ValueError):
    """A key of the asset names something that its files do not have."""

    def __init__(self, key: str, name: str, kind: str, known: Sequence[str]) -> None:
        names = sorted(set(filter(None, known)))
        listed = ", ".join(names[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN))
        super().__init__(f"{name!r} matches no {kind}; there are: {listed or 'none'}")
        self.key = key


def _model_from_file(asset: Asset) -> Array:
    """A model has x ahead, y left and z up."""
    ahead, up = (np.eye(3)["xyz".index(n[1])] * int(f"{n[0]}1") for n in (asset.facing, asset.up))
    return np.column_stack([[ahead, cross(up, ahead), up], np.zeros(3)])


def _extent(surfaces: Sequence[Surface]) -> Array:
    ends = [
        end(s.corners[..., POSITION], axis=(0, 1)) for s in surfaces for end in (np.min, np.max)
    ]
    return np.asarray(np.ptp(ends, axis=0))


def _metres_per_unit(asset: Asset, extent: Array) -> float:
    real, own = (asset.length_m, extent[0]) if asset.length_m else (asset.height_m, extent[2])
    axes = f"it is taken to have {asset.up} up and to face {asset.facing}; see `up` and `front`"
    if real and not own:
        raise ValueError(
            f"it is flat, and has no {'length' if asset.length_m else 'height'}: {axes}"
        )
    scale = float(real / own if real else asset.unit_m or 0)
    if not MIN_SIZE_M <= (size := extent.max() * scale) < MAX_SIZE_M:
        raise ValueError(
            f"at that size it is {size:.3g} m across, and not from {MIN_SIZE_M:g} to "
            f"{MAX_SIZE_M:g} m: {axes if real else 'check `unit_m`'}"
        )
    return scale


class _Importer:
    def __init__(self, asset: Asset) -> None:
        self.textures = Textures(asset.texture_side)
        self._asset, self._turn = asset, _model_from_file(asset)
        self._names: dict[str, list[str]] = {"omit": [], "recolour": [], "animations": []}
        self._variants = self._bytes = 0

    def _recolour(self, material: str) -> str | None:
        """The material's own name counts first, and then the longest pattern."""
        patterns = [pattern for pattern in self._asset.recolour if matches(material, [pattern])]
        best = max(patterns, key=lambda p: (p == material, len(p), p), default=None)
        return best and self._asset.recolour[best]

    def _surfaces(self, pose: Pose) -> list[Surface]:
        """What can be seen of it, along the model's axes and in the file's units."""
        if not pose.parts:
            raise ValueError("it has 0 triangles; points and lines are not drawn")
        both = self._asset.double_sided
        parts = without_duplicates([p._replace(two_sided=p.two_sided or both) for p in pose.parts])
        pose.parts.clear()  # for the memory
        if not parts:
            raise ValueError("none of its triangles has any area")
        surfaces = [
            surface
            for part in parts
            for surface in surfaces_of(part, self.textures, self._recolour(part.material.name))
        ]
        if not surfaces:
            raise ValueError("it is wholly transparent")
        if len(surfaces) > MAX_SURFACES:
            raise ValueError(f"it has over the limit of {MAX_SURFACES:,} materials")
        check_triangles(count_triangles(surfaces))
        for corners, _, _ in surfaces:
            for vectors in (corners[..., POSITION], corners[..., NORMAL]):
                vectors[:] = rotate(self._turn, vectors)
        return surfaces

    def _mesh(self, surfaces: list[Surface], keypoints: Array | None, scale: float) -> Mesh:
        origin = surfaces[0].corners[0, 0, POSITION].copy()  # float32 is coarse far from it
        for corners, _, _ in surfaces:
            corners[..., POSITION] = (corners[..., POSITION] - origin) * scale
        if keypoints is not None:
            keypoints = (rotate(self._turn, keypoints) - origin) * scale
        if not (extent := _extent(surfaces)).max() < MAX_SIZE_M:
            raise ValueError(f"one of its poses is over {MAX_SIZE_M:g} m across")
        mesh = Mesh(
            "unlabelled", levels_of(surfaces, float(length(extent)) / 2), keypoints=keypoints
        )
        self._variants, self._bytes = self._variants + 1, self._bytes + _packed_bytes(mesh)
        if self._variants > MAX_VARIANTS or self._bytes > MAX_MODEL_BYTES:
            raise ValueError(
                f"its shapes are over the limit of {MAX_VARIANTS:,}, or of {MAX_MODEL_BYTES:,} "
                "bytes; take fewer files or poses, or share them among several assets"
            )
        return mesh

    def _meshes_of(self, path: Path) -> Iterator[Mesh]:
        asset = self._asset
        if path.suffix.lower() not in SUFFIXES:
            path.stat()  # a missing file is the likelier fault
            raise ValueError(f"it is not one of {', '.join(SUFFIXES)}; export it as GLB")
        reader = ObjFile if path.suffix.lower() == ".obj" else GltfFile
        file = reader(path, asset.omit, asset.texture_side)
        rest = file.rest()
        self._names["omit"] += file.node_names
        self._names["recolour"] += [part.material.name for part in rest.parts]
        self._names["animations"] += file.animation_names
        surfaces = self._surfaces(rest)
        scale = _metres_per_unit(asset, _extent(surfaces))
        if not asset.animations:
            yield self._mesh(surfaces, rest.keypoints, scale)
        elif isinstance(file, GltfFile) and (chosen := file.animations(asset.animations)):
            for animation in chosen:
                for pose in file.poses(animation, asset.poses):
                    yield self._mesh(self._surfaces(pose), pose.keypoints, scale)
        else:
            kind = f"animation of {path.name}"
            raise UnknownName("animations", asset.animations[0], kind, file.animation_names)

    def variants(self, source: Path) -> Iterator[list[Mesh]]:
        for path in files_at(source):
            try:
                yield from ([mesh] for mesh in self._meshes_of(path))
            except (ValueError, OSError) as error:
                if path == source or isinstance(error, UnknownName):
                    raise
                raise ValueError(f"{path}: {error}") from error
            self.textures.forget_pictures()
        for key, kind in (("omit", "node"), ("recolour", "material"), ("animations", "animation")):
            for pattern in getattr(self._asset, key):
                if not any(matches(name, [pattern]) for name in self._names[key]):
                    raise UnknownName(key, pattern, kind, self._names[key])


def _packed_bytes(mesh: Mesh) -> int:
    shapes = {id(shape): shape for shape in mesh.levels}.values()
    return (
        sum(
            shape.size * VERTEX.itemsize
            + sum(len(faces) * TRIANGLE.itemsize + MATERIAL.itemsize for faces, _, _ in shape.faces)
            for shape in shapes
        )
        + MESH.itemsize
    )


def import_asset(asset: Asset, folder: Path) -> Imported:
    """Raises ValueError or OSError, saying what is wrong with the file."""
    importer = _Importer(asset)
    with np.errstate(all="ignore"):  # what overflows is refused, once it is a corner
        model = pack(importer.variants(folder / asset.file))
    return Imported(model, {str(name): importer.textures.images[name] for name in model.textures})
