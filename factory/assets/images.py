"""Decodes the images of a model's materials."""

import io
from collections.abc import Iterable

import numpy as np
from PIL import Image, UnidentifiedImageError

from framegate.factory.assets.parts import Picture
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import power

MAX_IMAGE_PIXELS = 8192**2

_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF", "DDS", "TGA")


def linear_from_srgb(shown: Array) -> Array:
    """Both from 0 to 1."""
    return np.where(shown <= 0.04045, shown / 12.92, power((shown + 0.055) / 1.055, 2.4))


def resized(pixels: Array, width: int, height: int) -> Array:
    """Each channel by itself. Pillow filters bytes in fixed point, so any CPU agrees."""
    return _resized_bands(map(Image.fromarray, np.moveaxis(pixels, -1, 0)), (width, height))


def _resized_bands(bands: Iterable[Image.Image], size: tuple[int, int]) -> Array:
    return np.dstack([np.asarray(band.resize(size, Image.Resampling.BILINEAR)) for band in bands])


def _in_bytes(image: Image.Image) -> Image.Image:
    """Pillow would clip 16-bit grey at 255."""
    if not image.mode.startswith("I"):
        return image
    values = np.asarray(image)
    grey = ((values.clip(0, 65535).astype(np.uint32) + 128) // 257).astype(np.uint8)
    solid = values != image.info.get("transparency", -1)
    return Image.fromarray(np.dstack([grey, solid * np.uint8(255)]))


def decode(data: bytes, name: str, side: int, *, opacity: bool = False) -> Picture:
    """At most `side` texels each way. If its alpha is `opacity`, clear texels lend no colour."""
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise Image.DecompressionBombError
        image = _in_bytes(image).convert("RGBA")
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is over the limit of {MAX_IMAGE_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise ValueError(
            f"it needs {name}, which is not a readable image; save it as PNG, JPEG or WebP"
        ) from None
    except (OSError, SyntaxError, ValueError) as error:
        raise ValueError(f"it needs {name}, which is damaged: {error}") from None
    size = min(image.width, side), min(image.height, side)
    if opacity:
        return Picture(np.asarray(image.resize(size, Image.Resampling.BILINEAR)))
    return Picture(_resized_bands(image.split(), size))
