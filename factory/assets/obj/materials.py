"""Reads an MTL file's materials as glTF's."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from framegate.factory.assets.files import read_beside
from framegate.factory.assets.images import decode, resized
from framegate.factory.assets.obj.statements import numbers, statements
from framegate.factory.assets.parts import FileMaterial, Picture, Rgb, Texture, Wrap
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import grey, unit

_NUMBER = r"\s+[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?=\s)"
_OPTION = re.compile(
    rf"-(?:([ost]|mm|bm|boost|texres)((?:{_NUMBER}){{1,3}})"
    r"|(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+))\s+"
)
_SYNONYMS = {"map_bump": "norm", "bump": "norm", "map_kn": "norm", "map_norm": "norm"}
_PLAIN = 0.6  # the grey of a material that gives no colour
_RELIEF = 0.01  # from black to white in a bump map, in widths of the image

Options = dict[str, str]


def _options(text: str) -> tuple[Options, str]:
    """A map's options, and its file's name, which may have spaces."""
    options = {}
    while found := _OPTION.match(text):
        options[found[1] or found[3]], text = found[2] or found[4], text[found.end() :]
    return options, text.strip('"')


def _channel(picture: Picture, letter: str) -> Array:
    if letter in tuple("rgbm"):
        return picture.pixels[..., "rgbm".index(letter)]
    red, green, blue = np.moveaxis(picture.pixels[..., :3].astype(np.uint16), -1, 0)
    return np.asarray((54 * red + 183 * green + 19 * blue + 128) >> 8, np.uint8)


def _from_heights(heights: Array) -> Picture:
    """A normal map. Its y points to the top of the image."""
    heights = heights * (_RELIEF * heights.shape[1] / 255 / 2)
    right, up = (
        np.roll(heights, n, axis) - np.roll(heights, -n, axis) for n, axis in ((1, 1), (-1, 0))
    )
    normals = unit(np.dstack([right, up, np.ones(heights.shape)]))
    return Picture(np.floor(128 + 127.5 * normals[..., [0, 1, 2, 2]]).astype(np.uint8))


class MaterialLibrary:
    """The materials of all the MTL files that one OBJ names."""

    def __init__(self, model: Path, side: int) -> None:
        self._model, self._side = model, side
        self._given: dict[str, dict[str, str]] = {}
        self._folders: dict[str, PurePosixPath] = {}
        self._pictures: dict[tuple[str, bool], Picture] = {}

    def add(self, names: str) -> None:
        """One name that may have spaces, or several that each end in .mtl."""
        for name in re.split(r"(?<=\.mtl)\s+", names.replace('"', ""), flags=re.IGNORECASE):
            given: dict[str, str] = {}
            for _, keyword, rest in statements(read_beside(self._model, name)):
                if keyword == "newmtl":
                    given = self._given[rest] = {}
                    self._folders[rest] = PurePosixPath(name.replace("\\", "/")).parent
                elif keyword not in _SYNONYMS or "norm" not in given:
                    given[_SYNONYMS.get(keyword, keyword)] = rest

    def _picture(self, material: str, name: str, opacity: bool) -> Picture:
        """It lies beside its MTL file, or beside the model; a path on its author's disk is not."""
        written = PurePosixPath(name.replace("\\", "/"))
        places = [self._folders[material] / written, written]
        if written.is_absolute() or ":/" in str(written):
            places.insert(0, self._folders[material] / written.name)
        name = str(next((p for p in places if (self._model.parent / p).exists()), written))
        if (name, opacity) not in self._pictures:
            data = read_beside(self._model, name)
            self._pictures[name, opacity] = decode(data, name, self._side, opacity=opacity)
        return self._pictures[name, opacity]

    def _map(self, material: str, keyword: str, opacity: bool = False) -> Texture | None:
        options, name = _options(self._given[material].get(keyword, ""))
        if not name:
            return None
        picture = self._picture(material, name, opacity)
        if "mm" in options:
            base, gain, *_ = *numbers(options["mm"], 1), 1.0
            levels = (
                np.floor(255 * base + gain * np.arange(256) + 0.5).clip(0, 255).astype(np.uint8)
            )
            picture = Picture(np.dstack([levels[picture.pixels[..., :3]], picture.pixels[..., 3]]))
        if keyword in ("map_d", "map_pr", "map_pm"):
            has_alpha = keyword == "map_d" and picture.pixels[..., 3].min() < 255
            band = _channel(picture, options.get("imfchan", "m" if has_alpha else "l"))
            picture = Picture(np.dstack([band] * 4))
        elif keyword == "norm" and np.ptp(picture.pixels[..., :3], axis=-1).max() < 16:  # grey
            picture = _from_heights(_channel(picture, options.get("imfchan", "l")))
        across, up, *_ = *numbers(options.get("s", "1"), 1), 1.0
        right, raised, *_ = *numbers(options.get("o", "0"), 1), 0.0
        wrap: Wrap = "clamp" if options.get("clamp") == "on" else "repeat"
        # The options count v from the bottom of the image, and a part's uvs from its top.
        return Texture(picture, ((across, 0.0, right), (0.0, up, 1 - up - raised)), (wrap, wrap))

    def _material(self, name: str) -> FileMaterial:
        given = self._given[name]

        def value(keyword: str, default: float) -> float:
            text = given.get(keyword, str(default)).removeprefix("-halo")
            return min(max(numbers(text, 1)[0], 0.0), 1.0)

        def colour(keyword: str, default: float) -> Rgb:
            values = numbers(given.get(keyword, str(default)), 1)
            red, green, blue = (
                max(v, 0.0) for v in (values if len(values) > 2 else values[:1] * 3)[:3]
            )
            return red, green, blue

        mask = self._map(name, "map_d")
        same_file = bool(mask) and given["map_d"] == given.get("map_kd")
        base = self._map(name, "map_kd", opacity=same_file)
        rough, metal, glow = (self._map(name, key) for key in ("map_pr", "map_pm", "map_ke"))
        # Tr is 1 - d, but some exporters write Tr 1 for an opaque material.
        alpha = value("d", 1 - value("tr", 0) or 1.0)
        exponent = max(numbers(given.get("ns", "0"), 1)[0], 0.0)
        emissive = colour("ke", 0)
        return FileMaterial(
            name,
            colour=grey(1.0) if base else colour("kd", _PLAIN),  # a map takes the colour's place
            alpha=alpha,
            alpha_mode="BLEND" if mask or alpha < 1 else "OPAQUE",
            metallic=1.0 if metal else value("pm", 0),
            # Phong's exponent, as the roughness whose highlight is as wide.
            roughness=1.0 if rough else value("pr", float(np.sqrt(np.sqrt(2 / (exponent + 2))))),
            emissive=grey(1.0) if glow and not any(emissive) else emissive,
            normal_scale=numbers(_options(given.get("norm", ""))[0].get("bm", "1"), 1)[0],
            base_map=_interleaved([base, base, base, mask]) if mask or alpha < 1 else base,
            normal_map=self._map(name, "norm"),
            metallic_roughness_map=_interleaved([None, rough, metal, None]),
            emission_map=glow,
        )

    def material(self, name: str, has_colours: bool) -> FileMaterial:
        """A name that no file defines is plain grey, or white under vertex colours."""
        if name not in self._given:
            return FileMaterial(name or "default", grey(1.0 if has_colours else _PLAIN))
        try:
            material = self._material(name)
        except ValueError as error:
            raise ValueError(f"in the material {name!r}, {error}") from None
        return material._replace(colour=grey(1.0)) if has_colours else material


def _interleaved(sources: Sequence[Texture | None]) -> Texture | None:
    """One texture with each channel from its own source, or else 255."""
    given = [source for source in sources if source]
    if not given:
        return None
    if any((each.from_uv, each.wrap) != (given[0].from_uv, given[0].wrap) for each in given):
        raise ValueError("map_Kd and map_d, or map_Pr and map_Pm, differ in -s, -o or -clamp")
    rows, columns = np.max([each.picture.pixels.shape[:2] for each in given], axis=0)
    pixels = np.full((rows, columns, 4), 255, np.uint8)
    for channel, source in enumerate(sources):
        if source:
            pixels[..., [channel]] = resized(source.picture.pixels[..., [channel]], columns, rows)
    return given[0]._replace(picture=Picture(pixels))
