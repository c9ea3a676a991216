"""Deferred shading, a few triangles at a time: the radiance that reaches each pixel."""

import numpy as np

from framegate.renderer.data.packed import CLOUDS, PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.lanes import LANES, aligned_zeros
from framegate.renderer.raster.screen import has_table
from framegate.renderer.raster.view import View
from framegate.renderer.shading.illumination import dot3, illuminate, of_point, triple
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import (
    ENOUGH_POINTS,
    POINTS,
    F,
    Triple,
    add_face,
    clamp,
    deposit,
    has_travelled,
    locate,
    note_travel,
    resolve_edges,
    undo_travel,
    whole_vectors,
)
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.shading.surfaces import (
    SURFACE,
    apply_texture,
    dress,
    normalise,
    set_up_surface,
)
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.constants import (
    CLOUD_BEND,
    CLOUD_EDGE,
    CLOUD_SCALE,
    FRESNEL_FLOOR,
    HIGHLIGHT,
    SKY_HAZE_M,
    SKY_KNEE,
)


@inline
def _towards_zenith(up: np.float32) -> np.float32:
    up = max(up, F(0))
    return up * F(1 + SKY_KNEE) / (up + F(SKY_KNEE))


@inline
def _highlight(alignment: np.float32) -> np.float32:
    """The 32nd power. The floor keeps it clear of denormal numbers, which are slow."""
    power = max(alignment, F(0.25))
    for _ in range(5):
        power *= power
    return F(HIGHLIGHT) * power


@inline
def _clearness(optical_depth: np.float32) -> np.float32:
    """The share of light that fog lets through: (1 + x / 4)^-4, which is close to exp(-x)."""
    root = F(1) / (F(1) + F(0.25) * optical_depth)
    return root * root * (root * root)


@inline
def _direction(position: Triple) -> tuple[Triple, np.float32]:
    distance = np.sqrt(dot3(position, position))
    unit = F(1) / distance
    return (position[0] * unit, position[1] * unit, position[2] * unit), distance


@step
def reflect(lighting: np.void, points: np.void, count: int) -> None:
    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    horizon, zenith = triple(lighting["horizon"]), triple(lighting["zenith"])
    fog = lighting["fog_per_m"]
    for i in range(count):
        ray, distance = _direction(of_point(points["position"], i))
        normal = of_point(points["normal"], i)
        facing = dot3(ray, normal)
        twice = F(2) * facing
        mirrored = (
            ray[0] - twice * normal[0],
            ray[1] - twice * normal[1],
            ray[2] - twice * normal[2],
        )
        grazing = F(1) - abs(facing)
        fresnel = F(FRESNEL_FLOOR) + F(1 - FRESNEL_FLOOR) * grazing * grazing * (grazing * grazing)
        gloss = points["gloss"][i] * points["alpha"][i]
        from_sky = (
            gloss * fresnel * points["openness"][i] * clamp(F(0.3) + F(2) * mirrored[2], 0.15, 1)
        )
        sunlit = points["sunlit"][i] * clamp(F(8) * dot3(normal, to_sun), 0, 1)
        from_sun = gloss * sunlit * _highlight(dot3(mirrored, to_sun))
        emitted = points["emission"][i] * points["alpha"][i]
        height, clear = _towards_zenith(mirrored[2]), _clearness(fog * distance)
        for c in range(3):
            leaving = points["colour"][c, i] * (points["light"][c, i] + emitted)
            leaving += (
                from_sky * (horizon[c] + (zenith[c] - horizon[c]) * height) + from_sun * sun[c]
            )
            points["radiance"][c, i] = horizon[c] + (leaving - horizon[c]) * clear


@step
def _shade_sky(packed: PackedLibrary, lighting: np.void, points: np.void, count: int) -> None:
    """Give the sky's radiance to located points."""
    clouds, side = packed.texels[packed.first_texel[CLOUDS] :], F(packed.texture_side[CLOUDS])
    shift = lighting["cloud_shift"] - np.floor(lighting["cloud_shift"])
    drift = F(lighting["cloud_shift"] / 100.0)
    for i in range(count):
        ray, _ = _direction(of_point(points["position"], i))
        spread = F(CLOUD_SCALE) / (abs(ray[2]) + F(CLOUD_BEND))
        u, v = ray[0] * spread + shift, ray[1] * spread + drift
        points["u"][i], points["v"][i] = u - np.floor(u), v - np.floor(v)
        points["u_span"][i] = points["v_span"][i] = 0.0
    # The colour becomes a cloud's shade, and alpha its density.
    apply_texture(clouds, side, (F(1), F(1), F(1)), points, np.uint64(0), np.uint64(count))

    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    horizon, zenith = triple(lighting["horizon"]), triple(lighting["zenith"])
    threshold, brightness = F(1) - lighting["clouds"], F(2) * lighting["sky"]
    haze = lighting["fog_per_m"] * F(SKY_HAZE_M)
    for i in range(count):
        ray, _ = _direction(of_point(points["position"], i))
        height, glare = _towards_zenith(ray[2]), _highlight(dot3(ray, to_sun))
        cover = clamp((points["alpha"][i] - threshold) * F(CLOUD_EDGE), 0, 1)
        clear = _clearness(haze / (abs(ray[2]) + F(0.02)))
        for c in range(3):
            blue = horizon[c] + (zenith[c] - horizon[c]) * height + sun[c] * glare
            cloud = points["colour"][c, i] * (brightness + F(0.4) * sun[c])
            seen = blue + (cloud - blue) * cover
            points["radiance"][c, i] = horizon[c] + (seen - horizon[c]) * clear


@kernel
def _shade(
    view: View,
    packed: PackedLibrary,
    look: Look,
    shadows: Shadows,
    scratch: tuple[Array, Array],
    width: int,
    radiance: Array,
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
            _shade_sky(packed, lighting, points, whole_vectors(count))
        else:
            while listed < len(spans) and count < ENOUGH_POINTS:
                span, start = spans[listed], count
                if span["tag"] != tag or view.screen.rolls:
                    tag = int64(span["tag"])
                    set_up_surface(view, packed, look, tag, int64(span["row"]), surface)
                listed, count = add_face(view, listed, points, count, radiance)
                dress(packed, has_table(view.screen), surface, points, start, count)
                if has_travelled(view):
                    note_travel(view, span, points, start, count)
            normalise(points, count)
            locate(view, points, count)
            if has_travelled(view):
                undo_travel(points, count)
            illuminate(look, shadows, points, count)
            reflect(lighting, points, whole_vectors(count))
        deposit(points, count, radiance)
    resolve_edges(view.edge_samples, width, radiance)


class Shader:
    """Keeps its buffer from frame to frame, so the radiance lasts until the next call."""

    def __init__(self, camera: CameraSection, packed: PackedLibrary) -> None:
        self._shelf, self._width = packed, camera.width
        self._scratch = (aligned_zeros((1,), POINTS), np.zeros(1, SURFACE))
        # The image, and after it room for the radiance of every edge sample that there can be.
        images = aligned_zeros((LANES, camera.height, camera.width, 3), F)
        self._image: Array = images[0]
        self._places = images.reshape(-1, 3)

    def __call__(self, view: View, look: Look, shadows: Shadows) -> Array:
        """(H, W, 3) float32 linear RGB."""
        _shade(view, self._shelf, look, shadows, self._scratch, self._width, self._places)
        return self._image
