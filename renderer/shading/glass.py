"""Adds what is seen through glass: the scene is drawn again without it, and shaded where needed."""

import numpy as np

from framegate.renderer.data.library import GLASS
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import int64, kernel
from framegate.renderer.numeric.lanes import LANES, aligned_zeros
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.view import View, triangle_of
from framegate.renderer.raster.visibility import Visibility
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.pbr import dress_pbr
from framegate.renderer.shading.points import POINTS, F, add_face, resolve_edges
from framegate.renderer.shading.shader import Shader
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.spec.camera import CameraSection


@kernel
def _transmit(view: View, packed: PackedLibrary, look: Look, room: Array, places: Array) -> bool:
    """Give each sample on glass its transmittance, and return whether there is any."""
    points, listed, found = room[0], int64(0), False
    while listed < len(view.spans):
        span = view.spans[listed]
        if not (span["tag"] and triangle_of(view, int64(span["tag"]))["see_through"] & GLASS):
            listed += 1
            continue
        (listed, count), found = add_face(view, listed, points, int64(0), places), True
        dress_pbr(view, packed, look, span, points, int64(0), count)
        for i, c in np.ndindex(count, 3):
            places[int(points["place"][i]), c] = points["transmittance"][c, i]
    return found


@kernel
def _find_shown(spans: Array, transmittance: Array, shown: Array) -> None:
    for number, span in enumerate(spans):
        for pixel in transmittance[span["row"], span["column"] :][: span["length"]]:
            shown[number] |= max(pixel[0], pixel[1], pixel[2]) > 0


@kernel
def _add_behind(transmittance: Array, behind: Array, radiance: Array) -> None:
    for at in np.ndindex(radiance.shape):
        if transmittance[at] > 0:
            radiance[at] += transmittance[at] * behind[at]


class Glass:
    def __init__(self, camera: CameraSection, geometry: Geometry, packed: PackedLibrary) -> None:
        self._packed, self._room = packed, aligned_zeros((1,), POINTS)
        self._is_used = (packed.triangles["see_through"] & GLASS).any()
        if self._is_used:
            self._visibility = Visibility(camera, geometry.without_glass())
            self._shading = Shader(camera, packed)
            self._transmittance = np.zeros((LANES, camera.height, camera.width, 3), F)

    def __call__(
        self, scene: Scene, view: View, look: Look, shadows: Shadows, radiance: Array
    ) -> None:
        """`radiance` is that of the view, and is changed in place."""
        if not self._is_used:
            return
        transmittance, places = self._transmittance[0], self._transmittance.reshape(-1, 3)
        places[: transmittance.size // 3 + len(view.edge_samples)] = 0
        if _transmit(view, self._packed, look, self._room, places):
            resolve_edges(view.edge_samples, transmittance.shape[1], places)
            behind = self._visibility(scene)
            _find_shown(behind.spans, transmittance, shown := np.zeros(len(behind.spans), bool))
            behind = behind._replace(spans=behind.spans[shown])
            _add_behind(transmittance, self._shading(behind, look, shadows), radiance)
