"""Bakes a file's textures into the library's, which are square, repeat and filter bilinearly."""

import math
from typing import Literal, NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from framegate.factory.assets.affine import apply, compose
from framegate.factory.assets.images import linear_from_srgb, resized
from framegate.factory.assets.parts import Picture, Texture, Wrap
from framegate.renderer.data.archives import digest_of
from framegate.renderer.data.library import MAX_TEXELS
from framegate.renderer.frame import Array

MAX_MODEL_TEXELS = MAX_TEXELS - 2**22  # in all assets; the rest is for the built-in textures
TOO_MANY_TEXELS = (
    f"textures have over {MAX_MODEL_TEXELS:,} texels in all; set a lower `texture_side`"
)

# Plain bytes; sRGB colour; the same with opacity; and either of those with its hue taken out.
Role = Literal["data", "colour", "colour_alpha", "grey", "grey_alpha"]

_CODED = np.floor(255 * np.sqrt(linear_from_srgb(np.arange(256) / 255)) + 0.5).astype(np.uint8)
_LEAST_SIDE = 256  # of what is resampled, so that half a texel is too little to see
_NEAREST_ZOOM = 16
_MOST_SPAN = 256  # how many times its own size a clamped image may be continued
_STEPS = 64  # a clamped image is continued by whole 64ths, so that materials can share it
_FAINT = 32  # under this alpha, a texel's colour is not to be trusted


class _Window(NamedTuple):
    """The stretch of one axis that is stored, in widths of the image."""

    wrap: Wrap
    start: float = 0.0
    stop: float = 1.0


def _window(wrap: Wrap, coordinates: Array) -> _Window:
    if wrap == "repeat":
        return _Window(wrap)
    start = min(math.floor(_STEPS * coordinates.min() + 0.01), 0) / _STEPS
    stop = max(math.ceil(_STEPS * coordinates.max() - 0.01), _STEPS) / _STEPS
    if wrap == "mirror" and stop - start > 1:
        return _Window(wrap, 0.0, 2.0)
    if stop - start > _MOST_SPAN:
        raise ValueError(f"its uvs reach over {_MOST_SPAN} times across a clamped texture")
    return _Window("clamp", start, stop)


def _coded(pixels: Array, role: Role) -> Array:
    colour = pixels[..., :3] if role == "data" else _CODED[pixels[..., :3]]
    alpha = pixels[..., 3] if role.endswith("alpha") else np.full(pixels.shape[:2], 255, np.uint8)
    faint = alpha < min(_FAINT, alpha.max())
    if faint.any():  # they take the nearest colour, which filtering would otherwise darken
        colour = colour[*distance_transform_edt(faint, return_distances=False, return_indices=True)]
    if role.startswith("grey"):
        value = colour.max(axis=-1).astype(np.int64)
        bright = max(np.sort(value, axis=None)[value.size * 9 // 10], 1)
        colour = np.dstack([np.minimum(value * 255 // bright, 255).astype(np.uint8)] * 3)
    return np.dstack([colour, alpha])


def _resampled_rows(pixels: Array, window: _Window, side: int, nearest: bool) -> Array:
    """The window as `side` rows."""
    step = (window.stop - window.start) / side
    if step * len(pixels) > 1:
        pixels = resized(pixels, pixels.shape[1], max(round(1 / step), 1))
    count = len(pixels)
    at = (window.start + (np.arange(side) + 0.5) * step) * count - 0.5
    at = np.floor(at + 0.5) if nearest else at
    rows = np.floor(at).astype(np.int64) + [[0], [1]]
    if window.wrap == "mirror":
        rows = np.minimum(rows % (2 * count), (-1 - rows) % (2 * count))
    rows = rows.clip(0, count - 1) if window.wrap == "clamp" else rows % count
    share = np.floor(256 * (at - np.floor(at)) + 0.5).astype(np.uint16)[:, None, None]
    mixed = pixels[rows[0]] * (256 - share) + pixels[rows[1]] * share
    return np.asarray((mixed + 128) >> 8, np.uint8)


class Textures:
    """The textures of one asset, named by their hashes."""

    def __init__(self, most_side: int) -> None:
        self.images: dict[str, Array] = {}
        self._most_side = most_side
        self._names: dict[tuple[Picture, Role, tuple[_Window, ...], bool], str] = {}

    def bake(self, texture: Texture, role: Role, uvs: Array) -> tuple[str, Array]:
        """The name of a texture that looks right over these uvs, and the map to it from them."""
        from_uv = np.array(texture.from_uv)
        reached = apply(from_uv, uvs).reshape(-1, 2).T
        windows = tuple(map(_window, texture.wrap, reached))
        key = texture.picture, role, windows, texture.nearest
        if key not in self._names:
            self._names[key] = self._add(*key)
        name, stored = self._names[key], np.zeros((2, 3))
        for axis, window in enumerate(windows):
            # A clamped axis ends on the middle of its last texel, short of the opposite edge.
            inset = 0.5 / len(self.images[name]) * (window.wrap == "clamp")
            stored[axis, axis] = (1 - 2 * inset) / (window.stop - window.start)
            stored[axis, 2] = inset - window.start * stored[axis, axis]
        return name, compose(stored, from_uv)

    def _add(
        self, picture: Picture, role: Role, windows: tuple[_Window, ...], nearest: bool
    ) -> str:
        pixels, (across, down) = _coded(picture.pixels, role), windows
        rows, columns = pixels.shape[:2]
        texels = max(rows * (down.stop - down.start), columns * (across.stop - across.start))
        side = 1 << (math.ceil(texels * (_NEAREST_ZOOM if nearest else 1)) - 1).bit_length()
        as_it_is = rows == columns == side and across.wrap == down.wrap == "repeat"
        side = side if as_it_is and pixels[..., 3].all() else max(side, _LEAST_SIDE)
        for window in (down, across):
            pixels = _resampled_rows(pixels, window, min(side, self._most_side), nearest)
            pixels = np.ascontiguousarray(pixels.swapaxes(0, 1))
        self.images[name := digest_of([pixels])] = pixels
        if sum(len(image) ** 2 for image in self.images.values()) > MAX_MODEL_TEXELS:
            raise ValueError(f"its {TOO_MANY_TEXELS}")
        return name

    def forget_pictures(self) -> None:
        """Let go of a file's decoded images, once it is done."""
        self._names.clear()
