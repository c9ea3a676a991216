"""Rows for the objects that a frame's own camera does not list, but a 3D format needs."""

import io
import json
from functools import cached_property

import numpy as np

from framegate.factory.exports.sensors import cameras_of
from framegate.factory.store.files import DamageError, damage_in
from framegate.factory.store.release import LIBRARY, Release
from framegate.renderer.data.archives import read_arrays
from framegate.renderer.frame import OBJECT, Array, Frame

_OF_THE_WORLD = (
    *("instance", "label", "state", "rides"),
    *("centre_m", "size_m", "heading_deg", "base_width_m", "velocity_mps"),
)


class UnseenObjects:
    """Another camera gives the row if it has one. The record and library give the rest."""

    def __init__(self, release: Release) -> None:
        self._release = release

    def __call__(self, frame: Frame, listed: Array) -> Array:
        """Every object of the frame's scene that is not among those, with no pixel in view."""
        rows = {int(row["instance"]): row for row in self._recorded(frame.record or {})}
        for camera in [*cameras_of(frame).values(), frame]:
            if camera.objects is not None:
                rows |= {int(row["instance"]): row for row in camera.objects}
        numbers = sorted(rows.keys() - set(listed["instance"].tolist()))
        unseen = np.zeros(len(numbers), listed.dtype)
        for name in set(_OF_THE_WORLD) & set(unseen.dtype.names or ()) if numbers else ():
            unseen[name] = [rows[number][name] for number in numbers]
        return unseen

    @cached_property
    def _meshes(self) -> Array:
        """Read by the columns' names, since `Library` opens only those of today's generator."""
        if damage := damage_in(self._release.folder, self._release.header.library):
            raise damage[0]
        folder, tables = self._release.folder / LIBRARY, []
        try:
            index = json.loads((folder / "index.json").read_bytes())
            for name, digest in index["models"].items():
                if (path := f"{LIBRARY}/{digest}.npz") not in self._release.header.library:
                    raise ValueError(f"the header does not list the model {name}")
                content = (self._release.folder / path).read_bytes()
                tables.append(meshes := read_arrays(io.BytesIO(content), 1)[0].copy())
                meshes["label"] = index["labels"].get(name, meshes["label"])
            return np.concatenate(tables)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            raise DamageError(folder, f"cannot be used: {error}") from None

    def _recorded(self, record: dict[str, Array]) -> Array:
        """A walker's box is round the pose that it was built in."""
        if "instances" not in record:
            return np.zeros(0, OBJECT)
        instances = record["instances"]
        meshes, rows = self._meshes[instances["mesh"]], np.zeros(len(instances), OBJECT)
        axes, origins = np.split(instances["world_from_mesh"], [3], axis=2)
        middles, extents = (meshes["low"] + meshes["high"]) / 2, meshes["high"] - meshes["low"]
        heading = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])
        cos, sin, (x, y, z) = (
            np.cos(heading)[:, None],
            np.sin(heading)[:, None],
            axes.swapaxes(0, 1),
        )
        along_heading = np.stack([cos * x + sin * y, cos * y - sin * x, z], axis=1)
        rows["instance"], rows["heading_deg"] = instances["instance"], np.degrees(heading)
        rows["label"], rows["state"] = meshes["label"], meshes["state"]
        rows["centre_m"] = (axes @ middles[..., None] + origins)[..., 0]
        rows["size_m"] = (np.abs(along_heading) @ extents[..., None])[..., 0]
        rows["base_width_m"] = meshes["base_width_m"] * np.linalg.norm(axes[..., 1], axis=1)
        is_rider = meshes["has_next_part"] & meshes["has_keypoints"]
        rows["rides"] = is_rider * np.roll(instances["instance"], -1)
        for mover in record.get("movers", ()):
            rows["velocity_mps"][instances["owner"] == mover["owner"]] = mover["velocity_mps"]
        return rows[rows["instance"] > 0]
