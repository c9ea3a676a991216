"""Gives a program the content of the pictures that its `look` names."""

from pathlib import Path
from typing import Any, TypeVar

from framegate.factory.assets.textures import MAX_MODEL_TEXELS, TOO_MANY_TEXELS
from framegate.factory.config.yamlfile import Places
from framegate.factory.pictures.panoramas import read_sky
from framegate.factory.pictures.photos import load_photos
from framegate.factory.pictures.skies import sky_of
from framegate.renderer.data.archives import digest_of
from framegate.renderer.data.library import Library
from framegate.renderer.spec.distributions import Distribution
from framegate.renderer.spec.look import FROM_A_PICTURE, Light
from framegate.renderer.spec.pictures import Photos, Pictures
from framegate.renderer.spec.program import Program

AnyProgram = TypeVar("AnyProgram", bound=Program)


def _replaced(holder: Any, keys: tuple[str, ...], value: object) -> Any:
    """A section or a mapping, with another value at these keys."""
    if not keys:
        return value
    new = {keys[0]: _replaced(dict(holder)[keys[0]], keys[1:], value)}
    return holder | new if isinstance(holder, dict) else holder.model_copy(update=new)


def _under_its_sky(light: Light, picture: Pictures, folder: Path) -> Light:
    """A key that was written stays. If only `sky` was, the sun is in proportion to its middle."""
    texture, found = sky_of(read_sky(folder / picture.file))
    middle = (light.sky.low + light.sky.high) / 2
    if "sky" in light.model_fields_set:
        found["sun"] = min(round(found["sun"] * middle / found["sky"], 4), 10)
    keys = {
        k: Distribution.model_validate(v)
        for k, v in found.items()
        if k not in light.model_fields_set
    }
    digest = digest_of([texture])
    loaded = picture.model_copy(update={"digests": (digest,), "content": {digest: texture}})
    return light.model_copy(update=keys | {"picture": loaded})


def load_pictures(program: AnyProgram, places: Places, folder: Path = Path()) -> AnyProgram:
    """Read from their files. A picture of the sky also sets its light."""
    assets = program.scene.assets.values()
    textures = {name: image for asset in assets for name, image in asset.content.textures.items()}
    for (kind, name, key), asked in program.look.pictures().items():
        keys, section = ("look", kind, name), dict(getattr(program.look, kind))[name]
        decided = set(FROM_A_PICTURE[2:]) & section.model_fields_set
        if decided and not asked.digests:
            raise places.error((*keys, min(decided)), "comes from the picture; leave it out")
        try:
            if isinstance(asked, Photos):
                section = section.model_copy(update={key: load_photos(asked, folder)})
            else:
                section = _under_its_sky(section, asked, folder)
        except (ValueError, OSError) as error:
            raise places.error((*keys, key, "file"), f"cannot use {asked.file}: {error}") from error
        if asked.digests not in ((), getattr(section, key).digests):
            raise places.error(
                (*keys, key, "digests"), f"are not those of {asked.file} as it is now"
            )
        program = _replaced(program, keys, section)
        textures |= getattr(section, key).content
        if sum(len(image) ** 2 for image in textures.values()) > MAX_MODEL_TEXELS:
            raise places.error((*keys, key), f"with these, your own {TOO_MANY_TEXELS}")
    return program


def restore_pictures(program: AnyProgram, library: Library) -> AnyProgram:
    """Taken from a release's library, so that no file is needed."""
    for keys, held in program.look.pictures().items():
        if not held.digests or not set(held.digests) <= set(library.textures):
            raise ValueError(f"the library does not hold look.{'.'.join(keys)} of the config")
        content = {digest: library.textures[digest] for digest in held.digests}
        program = _replaced(program, ("look", *keys, "content"), content)
    return program
