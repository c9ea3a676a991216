"""The scene stage: draws, then a world's layout, then the things for which there is room."""

import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from framegate.renderer.classes import Classes
from framegate.renderer.data.library import Library
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import INSTANCE, PROPOSAL, Scene
from framegate.renderer.frame import Array, Camera, blank_rows
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.streams import key_of
from framegate.renderer.record import scene_tables
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.scene import SceneSection
from framegate.renderer.worlds.camera import lens_of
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
        self._lens, self._variants = lens_of(camera), _variants(library, scene.model_names())
        module = importlib.import_module(f"{__package__}.{scene.world}")
        self._world: World = module.world(scene, library, packed)
        self._keys = np.array([key_of(name) >> 2 for name in scene.populations()], np.int64)
        self._most = int(sum(group.count.high for group in scene.things.values()))
        resolution = self._lens.px_per_radian(camera.width, camera.height)
        rooms = np.zeros((self._most + 1, 2, 2, 3))
        self._placing = Placing(packed.meshes, classes.is_countable(), resolution, rooms)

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
        count = place(layout, fixtures, self._placing)
        camera = Camera.of(self._lens, layout.world_from_camera)
        return Scene(camera, instances[:count], members[:, 2].copy(), record)
