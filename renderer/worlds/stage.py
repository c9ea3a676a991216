"""The scene stage: draws, then a world's layout, then the things for which there is room."""

import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from framegate.renderer.classes import Classes
from framegate.renderer.data.lens import Lens
from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import INSTANCE, PROPOSAL, Motion, Scene
from framegate.renderer.frame import Array, Camera, blank_rows
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.streams import key_of
from framegate.renderer.numeric.vectors import length, scaled, store_vector, vector
from framegate.renderer.record import scene_tables
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.distributions import values_of
from framegate.renderer.spec.scene import SceneSection
from framegate.renderer.worlds.layout import MOST_FIXTURES, Draws, Layout
from framegate.renderer.worlds.placing import Placing, place

# Fills in a layout, and returns the count of fixtures. Each world's module has a function
# `world(section, library, packed)` that returns one of these.
World = Callable[[Draws, Layout], int]


class _Variants(NamedTuple):
    """The meshes that each model name can stand for: those of name i start at `first[i]`."""

    first: Array
    mesh: Array
    up_to: Array  # the `variant` draw below which it is taken


def _variants(library: Library, names: Sequence[str]) -> _Variants:
    first, meshes, up_to = [0], [], []
    for name in names:
        shares: list[float] = []
        for member, weight in library.pools.get(name, {}).items():
            is_later_part = np.roll(library.models[member].meshes["has_next_part"], 1)
            first_parts = np.flatnonzero(is_later_part == 0) + library.first_mesh[member]
            meshes += first_parts.tolist()
            shares += [weight / len(first_parts)] * len(first_parts)
        up_to += (np.cumsum(shares) / sum(shares)).tolist()
        first.append(len(meshes))
    return _Variants(np.array(first), np.array(meshes, np.int64), np.array(up_to, float))


@kernel
def _list_things(counts: Array, keys: Array, members: Array) -> int:
    row = 0
    for group in range(len(counts)):
        for index in range(int(counts[group]["count"])):
            members[row, 0], members[row, 1], members[row, 2] = group, index, keys[group] + index
            row += 1
    return row


@kernel
def _choose_meshes(things: Array, variants: _Variants, proposals: Array) -> None:
    for row, thing in enumerate(things):
        model = int(thing["model"])
        at = variants.first[model]
        while at + 1 < variants.first[model + 1] and thing["variant"] >= variants.up_to[at]:
            at += 1
        proposals[row]["mesh"] = variants.mesh[at]


@kernel
def _set_velocities(camera_mps: float, things: Array, instances: Array, velocities: Array) -> None:
    for number, instance in enumerate(instances):
        ahead, owner = vector(instance["world_from_mesh"][:, 0]), instance["owner"]
        speed = things[owner - 1]["speed_mps"] if owner else 0.0
        x, y, z = scaled(ahead, speed / length(ahead))
        store_vector(velocities[number], (x - camera_mps, y, z))


class SceneStage:
    def __init__(
        self,
        camera: CameraSection,
        scene: SceneSection,
        classes: Classes,
        library: Library,
        packed: PackedLibrary,
    ) -> None:
        self._samplers = {name: Sampler(t) for name, t in scene_tables(camera, scene).items()}
        self._camera, self._variants = camera, _variants(library, scene.model_names())
        module = importlib.import_module(f"{__package__}.{scene.world}")
        self._world: World = module.world(scene, library, packed)
        self._keys = np.array([key_of(name) >> 2 for name in scene.populations()], np.int64)
        self._most = int(sum(group.count.high for group in scene.populations().values()))
        self._drawables = camera.lens_drawables()
        self._lenses: dict[object, tuple[Lens, float]] = {}
        self._rows = (np.arange(camera.height) - (camera.height - 1) / 2) / max(
            camera.height - 1, 1
        )
        rooms = np.zeros((self._most + 1, 2, 2, 3))
        self._placing = Placing(packed.meshes, classes.is_countable(), 0.0, rooms)

    def _lens(self, drawn: np.void) -> tuple[Lens, float]:
        """And its resolution."""
        values = values_of(self._drawables, drawn)
        if (key := tuple(values.values())) not in self._lenses:
            lens = self._camera.lens_of(values)
            self._lenses = {
                key: (lens, lens.px_per_radian(self._camera.width, self._camera.height))
            }
        return self._lenses[key]

    def _motion(self, drawn: np.void, things: Array, instances: Array) -> Motion:
        velocities = np.empty((len(instances), 3))
        _set_velocities(float(drawn["speed_mps"]), things, instances, velocities)
        row_times_s = self._rows * (float(drawn["readout_ms"]) / 1000)
        return Motion(velocities, float(drawn["turn_deg_per_s"]), row_times_s)

    def __call__(self, seed: np.uint64) -> Scene:
        record = {n: self._samplers[n].one_of_each(seed) for n in ("camera", "scene", "counts")}
        members = np.empty((self._most, 3), np.int64)
        members = members[: _list_things(record["counts"], self._keys, members)]
        things = record["things"] = self._samplers["things"].rows(seed, members)
        proposals = record["proposals"] = blank_rows(len(things), PROPOSAL)
        _choose_meshes(things, self._variants, proposals)

        instances = blank_rows(MOST_FIXTURES + 2 * len(things), INSTANCE)
        layout = Layout(
            np.zeros((4, 4)), np.zeros((2, 3)), instances, proposals, np.zeros(len(things), bool)
        )
        fixtures = self._world(Draws(record["camera"], record["scene"], things), layout)
        lens, px_per_radian = self._lens(record["camera"][0])
        placing = self._placing._replace(px_per_radian=px_per_radian)
        instances = instances[: place(layout, fixtures, placing)]
        camera = Camera.of(lens, layout.world_from_camera)
        motion = self._motion(record["camera"][0], things, instances)
        return Scene(camera, instances, members[:, 2].copy(), record, motion)
