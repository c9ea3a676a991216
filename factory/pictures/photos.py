"""Turns photographs of a surface into textures."""

from pathlib import Path

import numpy as np

from framegate.factory.assets.files import files_at, read_file
from framegate.factory.assets.parts import Picture, Texture, Wrap
from framegate.factory.assets.textures import Textures
from framegate.renderer.data.library import MAX_TEXTURE_SIDE
from framegate.renderer.spec.pictures import MAX_PHOTOS, Photos

_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff")


def load_photos(photos: Photos, folder: Path) -> Photos:
    files = files_at(folder / photos.file, _SUFFIXES, MAX_PHOTOS)
    wrap: Wrap = "mirror" if photos.mirrored else "repeat"
    textures, digests, shapes = Textures(MAX_TEXTURE_SIDE), [], []
    for file in files:
        picture, shape = decode_upright(read_file(file), file.name, MAX_TEXTURE_SIDE)
        upwards = Picture(picture.pixels[::-1])  # as a wall's texture coordinates run
        digests.append(
            textures.bake(Texture(upwards, wrap=(wrap, wrap)), "colour", 2 * np.eye(2))[0]
        )
        shapes.append(shape)
        textures.forget_pictures()
    loaded = {"digests": tuple(digests), "shapes": tuple(shapes), "content": textures.images}
    return photos.model_copy(update=loaded)
