"""Turns photographs of a surface into textures."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from framegate.factory.assets.files import files_at, read_file
from framegate.factory.assets.images import decode
from framegate.factory.assets.parts import Picture, Texture, Wrap
from framegate.factory.assets.textures import Textures
from framegate.renderer.frame import Array
from framegate.renderer.spec.pictures import MAX_PHOTOS, Photos

_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff")
_ON_ITS_SIDE = (5, 6, 7, 8)  # EXIF orientations
_TWO_COPIES = np.array([(0.0, 0.0), (2.0, 2.0)])  # texture coordinates


def _upright(file: Path, side: int) -> tuple[Array, float]:
    """Its pixels, turned as its EXIF says, and the file's own height over its width."""
    content = read_file(file)
    image = Image.fromarray(decode(content, file.name, side).pixels)
    stored = Image.open(io.BytesIO(content))
    orientation = image.getexif()[Base.Orientation] = stored.getexif().get(Base.Orientation, 1)
    width, height = stored.size[::-1] if orientation in _ON_ITS_SIDE else stored.size
    ImageOps.exif_transpose(image, in_place=True)
    return np.asarray(image), height / width


def load_photos(photos: Photos, folder: Path) -> Photos:
    wrap: Wrap = "mirror" if photos.mirrored else "repeat"
    textures, digests, shapes = Textures(photos.texture_side), [], []
    for file in files_at(folder / photos.file, _SUFFIXES, MAX_PHOTOS):
        pixels, shape = _upright(file, photos.texture_side)
        texture = Texture(Picture(pixels[::-1]), wrap=(wrap, wrap))  # on a wall, v runs upwards
        digests.append(textures.bake(texture, "colour", _TWO_COPIES)[0])
        shapes.append(shape)
        textures.forget_pictures()
    loaded = {"digests": tuple(digests), "shapes": tuple(shapes), "content": textures.images}
    return photos.model_copy(update=loaded)
