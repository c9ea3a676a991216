"""Faults in what a gate is tempted to take on trust, or to look at too seldom."""

import copy
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import numpy as np

from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.factory.config.loading import Config
from framegate.renderer.data import packed
from framegate.renderer.data.library import Model
from framegate.renderer.data.mipmaps import rip_map
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.models import catalogue

TRUST = Suite()


def _building(names: tuple[str, ...], change: Callable[[Model], Model]) -> object:
    """These models are built wrongly, for the renderer and for the release's library alike."""
    build = catalogue._model
    return patch.object(
        catalogue,
        "_model",
        lambda name: change(copy.deepcopy(build(name))) if name in names else build(name),
    )


@TRUST.replaces("factory")
def dark_mipmaps(_config: Config) -> object:
    """Each smaller copy of a texture is half as bright as the one before."""

    def darker(texture: Array) -> Array:
        side = len(texture)
        copies = rip_map(texture).view(np.uint8).reshape(2 * side, 2 * side, 4)
        for halvings in range(1, side.bit_length()):
            smaller = 2 * (side - (side >> halvings))
            copies[smaller:] >>= 1
            copies[:, smaller:] >>= 1
        return copies.view("<u4").ravel()

    return patch.object(packed, "rip_map", darker)


@TRUST.replaces("look")
def dropped_paints(sound: Sound) -> Stage:
    """No paint is drawn, so all that is painted is black, and the record has no rows of paint."""

    def look(scene: Scene, seed: np.uint64) -> object:
        made, record = sound.look(scene, seed)
        made.tints[:] = 0
        return made, record | {"paints": record["paints"][:0]}

    return look


@TRUST.replaces("factory")
def lost_poles(_config: Config) -> object:
    """The coarser levels of poles and lamps have no pole, and the library calls them close."""

    def without_pole(model: Model) -> Model:
        firsts, counts = model.meshes["first_triangle"], model.meshes["triangle_count"]
        for mesh in range(len(model.meshes)):
            for at in ((mesh, 1), (mesh, 2)):
                pole = np.count_nonzero(model.triangles["surface"][firsts[at] :][: counts[at]] == 0)
                firsts[at], counts[at] = firsts[at] + pole, counts[at] - pole
        return model

    return _building(("pole", "street_lamp"), without_pole)


@TRUST.replaces("factory")
def doubled_faces(_config: Config) -> object:
    """Every face of a car or van is there twice, so no ray can settle a pixel of that class."""

    def doubled(model: Model) -> Model:
        model.meshes["first_triangle"] *= 2
        model.meshes["triangle_count"] *= 2
        return model._replace(triangles=model.triangles.repeat(2))

    return _building(("car", "van", "plain car", "plain van"), doubled)


@TRUST.replaces("factory")
def glossy_people(_config: Config) -> object:
    """People are built of glossy materials, which is not how `person` was published."""

    def glossy(model: Model) -> Model:
        model.materials["gloss"] = 1
        return model

    return _building(("person",), glossy)


@TRUST.spoils(settings={"labels.normals": True}, recorded=False)
def plug_in_normals(frame: Any) -> None:
    """A plug-in, which keeps no record, gives normals in OpenGL's axes."""
    frame.normal[..., 1:] *= -1


@TRUST.spoils()
def miscounted_amodal(frame: Any) -> None:
    """One object's amodal count is a twentieth too high, and its visible fraction follows."""
    row = frame.objects[len(frame.objects) // 2 :][:1]
    row["amodal_pixels"] += 1 + row["amodal_pixels"] // 20
    row["visible_fraction"] = row["pixels"] / row["amodal_pixels"]


@TRUST.replaces("sensor")
def wrong_last_row(sound: Sound) -> Stage:
    """Below the picture, the blur repeats the last row but one."""

    def sensor(radiance: Array, draws: Array, *rest: Any) -> object:
        taps = np.exp(-0.5 * (np.arange(11) / max(draws["blur_px"][0], 1e-3)) ** 2)
        beyond = np.float32(1 - 1 / taps.sum())  # of what the last row gives to itself
        mixed = radiance.copy()
        mixed[-1] += beyond * (radiance[max(len(radiance) - 2, 0)] - radiance[-1])
        return sound.sensor(mixed, draws, *rest)[0], sound.sensor(radiance, draws, *rest)[1]

    return sensor


@TRUST.replaces("scene")
def floating_things(sound: Sound) -> Stage:
    """All things hover 2 cm over the ground, and the record says so."""

    def scene(seed: np.uint64) -> Scene:
        made = sound.scene(seed)
        made.instances["world_from_mesh"][made.instances["owner"] > 0, 2, 3] += 0.02
        made.record["proposals"]["world_from_mesh"][:, 2, 3] += 0.02
        return made

    return scene
