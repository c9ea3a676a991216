"""Faults in the user's own models, classes and pictures. Each brings the files in `own/`."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from framegate.bench.faults.injection import Sound, Stage, Suite
from framegate.factory.config.loading import Config
from framegate.renderer.classes import CLASSES
from framegate.renderer.data.library import CUT_OUT, Library
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.labels.stage import LabelStage
from framegate.renderer.models import catalogue
from framegate.renderer.raster.triangles import Geometry, geometry_of
from framegate.renderer.raster.view import View
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.shadows import ShadowMaps, Shadows

MODELS = Suite()

OWN, _BARRIER = Path(__file__).with_name("own"), 40
_NEAR = {"zone": "road", "along_m": {"uniform": [5, 14]}}
# A barrier is cut-out bars, with vertex colours and a normal map, under a pane of glass.
_BARRIERS = {
    "classes.barrier": {"id": _BARRIER},
    "scene.assets.barrier": {"file": str(OWN / "barrier.gltf"), "label": "barrier", "unit_m": 1},
    "scene.things.barriers": {"model": "barrier", "count": 2, **_NEAR},
}
_LIGHTS = {"scene.things.signals": {"model": "traffic_light", "count": 2, **_NEAR}}
_PHOTOS = {"look.paints.road.photos": {"file": str(OWN / "paving.png"), "width_m": 2}}
_SKY = {"look.light": {}, "look.light.own.picture.file": str(OWN / "sky.hdr")}


def _without_holes(sound: Sound) -> Geometry:
    triangles = sound.packed.triangles.copy()
    triangles["see_through"] &= ~CUT_OUT
    return geometry_of(sound.packed._replace(triangles=triangles))


@MODELS.replaces("labels", settings=_BARRIERS)
def whole_card(sound: Sound) -> Stage:
    """A cut-out has its holes in the image, and is its whole card in every label."""
    camera, geometry = sound.program.camera, _without_holes(sound)
    labels, seen = LabelStage(sound.program.labels, camera, geometry), Visibility(camera, geometry)
    return lambda scene, _: labels(scene, seen(scene))


@MODELS.replaces("labels", settings=_BARRIERS)
def amodal_card(sound: Sound) -> Stage:
    """A cut-out's masks are right, and its amodal pixels are those of its whole card."""
    return LabelStage(sound.program.labels, sound.program.camera, _without_holes(sound))


@MODELS.replaces("shadows", settings=_BARRIERS)
def card_shadow(sound: Sound) -> Stage:
    """A cut-out casts the shadow of its whole card."""
    program = sound.program
    return ShadowMaps(program.look.shadow_texels, program.camera.shadow_lead, _without_holes(sound))


@MODELS.replaces("glass", settings=_BARRIERS)
def black_glass(_sound: Sound) -> Stage:
    """Nothing is seen through glass."""
    return lambda *_: None


@MODELS.replaces("shading", settings=_BARRIERS)
def white_vertices(sound: Sound) -> Stage:
    """Vertex colours are dropped."""
    vertices = sound.packed.vertices.copy()
    vertices["colour"] = 255

    def shading(view: View, look: Look, shadows: Shadows) -> Array:
        return sound.shading(view._replace(vertices=vertices), look, shadows)

    return shading


@MODELS.replaces("shading", settings=_BARRIERS)
def inverted_normal_map(sound: Sound) -> Stage:
    """A normal map's bumps are drawn as dents."""
    materials = sound.packed.materials.copy()
    materials["normal_scale"] *= -1

    def shading(view: View, look: Look, shadows: Shadows) -> Array:
        with patch.object(sound.shading, "_packed", sound.packed._replace(materials=materials)):
            return sound.shading(view, look, shadows)

    return shading


@MODELS.spoils(settings=_BARRIERS)
def class_as_another(frame: Any) -> None:
    """The user's class is written as `truck`, in the class map and the objects alike."""
    for labels in (frame.semantic, frame.objects["label"]):
        labels[labels == _BARRIER] = CLASSES["truck"]


@MODELS.replaces("factory", settings=_BARRIERS)
def class_in_library(_config: Config) -> object:
    """The same mistake is made as the library is built, so the record's meshes agree with it."""
    return patch.object(
        catalogue,
        "Library",
        lambda *parts: replace(Library(*parts), labels={"barrier": CLASSES["truck"]}),
    )


@MODELS.spoils(settings=_LIGHTS)
def red_for_green(frame: Any) -> None:
    """The states of traffic lights are numbered from the bottom."""
    states = frame.objects["state"]
    states[states > 0] = 4 - states[states > 0]


@MODELS.replaces("look", settings=_PHOTOS)
def photo_out_of_scale(sound: Sound) -> Stage:
    """A photograph covers a tenth less of the road than its `width_m`."""

    def look(scene: Scene, seed: np.uint64) -> object:
        made, record = sound.look(scene, seed)
        made.tints["repeats_per_m"] /= 0.9
        return made, record

    return look


@MODELS.replaces("shading", settings=_SKY)
def unturned_sky(sound: Sound) -> Stage:
    """A picture of the sky stays still, while its sun's shadows turn as was drawn."""

    def shading(view: View, look: Look, shadows: Shadows) -> Array:
        lighting = look.lighting.copy()
        lighting["across_sun"] = (0, 1, 0)
        return sound.shading(view, look._replace(lighting=lighting), shadows)

    return shading
