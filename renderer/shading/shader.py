"""Deferred shading, a few triangles at a time: the radiance that reaches each pixel."""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, kernel
from framegate.renderer.numeric.lanes import LANES, aligned_zeros
from framegate.renderer.raster.screen import has_table
from framegate.renderer.raster.view import View
from framegate.renderer.shading.illumination import illuminate
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.pbr import shade_pbr
from framegate.renderer.shading.points import (
    ENOUGH_POINTS,
    POINTS,
    F,
    add_face,
    deposit,
    has_travelled,
    locate,
    note_travel,
    resolve_edges,
    undo_travel,
    whole_vectors,
)
from framegate.renderer.shading.reflection import reflect
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.shading.sky import shade_sky
from framegate.renderer.shading.surfaces import (
    SURFACE,
    dress,
    normalise,
    set_up_surface,
)
from framegate.renderer.shading.weather import find_reflectance, weather
from framegate.renderer.spec.camera import CameraSection


@kernel
def _shade(
    view: View,
    packed: PackedLibrary,
    look: Look,
    shadows: Shadows,
    scratch: tuple[Array, Array],
    radiance: Array,
    reflectance: Array,
) -> None:
    points, surface, lighting = scratch[0][0], scratch[1][0], look.lighting[0]
    spans, tag, listed = view.spans, int64(0), int64(0)
    for i in range(len(points["place"])):  # as it stays through a pinhole
        points["sample"][2, i] = 1.0
    while listed < len(spans):
        count = int64(0)
        if spans[listed]["tag"] == 0:
            listed, count = add_face(view, listed, points, count, radiance)
            for i in range(whole_vectors(count)):
                points["depth"][i] = 1.0
            locate(view, points, count)
            shade_sky(packed, lighting, points, whole_vectors(count))
            deposit(points, count, radiance)
        else:
            while listed < len(spans) and count < ENOUGH_POINTS:
                span, start = spans[listed], count
                if span["tag"] != tag or view.screen.rolls:
                    tag = int64(span["tag"])
                    set_up_surface(view, packed, look, tag, int64(span["row"]), surface)
                if surface["pbr"]:
                    listed += 1
                    continue
                listed, count = add_face(view, listed, points, count, radiance)
                dress(packed, has_table(view.screen), surface, points, start, count)
                if has_travelled(view):
                    note_travel(view, span, points, start, count)
            normalise(points, count)
            locate(view, points, count)
            if has_travelled(view):
                undo_travel(points, count)
            weather(lighting, points, whole_vectors(count))
            illuminate(look, shadows, points, count)
            reflect(lighting, points, whole_vectors(count))
            deposit(points, count, radiance)
            if lighting["wetness"]:
                find_reflectance(lighting, points, whole_vectors(count))
                deposit(points, count, reflectance)


class Shader:
    """Keeps its buffer from frame to frame, so the radiance lasts until the next call."""

    def __init__(self, camera: CameraSection, packed: PackedLibrary) -> None:
        self._packed, self._width = packed, camera.width
        self._has_pbr = packed.materials["pbr"].any()
        self._scratch = (aligned_zeros((1,), POINTS), np.zeros(1, SURFACE))
        # The image, and after it room for the radiance of every edge sample that there can be.
        images = aligned_zeros((LANES, camera.height, camera.width, 3), F)
        self._image: Array = images[0]
        self._places, self._reflectance = images.reshape(-1, 3), np.zeros((images.size // 3, 3), F)

    def __call__(self, view: View, look: Look, shadows: Shadows) -> Array:
        """(H, W, 3) float32 linear RGB."""
        if look.lighting["wetness"][0]:
            self._reflectance[: self._image.size // 3 + len(view.edge_samples)] = 0
        _shade(view, self._packed, look, shadows, self._scratch, self._places, self._reflectance)
        if self._has_pbr:
            shade_pbr(view, self._packed, look, shadows, self._scratch[0], self._places)
        resolve_edges(view.edge_samples, self._width, self._places)
        return self._image

    def reflectance(self, view: View) -> Array:
        """Once after shading this view when it is wet: each pixel's share of the mirror image."""
        resolve_edges(view.edge_samples, self._width, self._reflectance)
        return self._reflectance[: self._image.size // 3].reshape(self._image.shape)
