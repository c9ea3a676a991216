"""Every built-in texture by name."""

from collections.abc import Callable
from functools import partial

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Dice, Material
from framegate.renderer.models.textures import bodywork, foliage, fronts, lettering, patterns, signs
from framegate.renderer.models.textures.canvas import Canvas

_Painter = Callable[[Canvas], None]

# Each one's side, and how it is painted.
_TEXTURES: dict[str, tuple[int, _Painter]] = {
    "plain": (1, patterns.plain),
    "cloth": (64, patterns.cloth),
    "stripes": (32, patterns.stripes),
    "checks": (32, patterns.checks),
    "panels": (32, patterns.panels),
    "print": (64, patterns.printed),
    "asphalt": (256, patterns.asphalt),
    "worn_asphalt": (512, patterns.worn_asphalt),
    "broken_asphalt": (512, patterns.broken_asphalt),
    "worn_paint": (128, patterns.worn_paint),
    "slabs": (256, partial(patterns.paving, across=4, down=6, variety=0.07)),
    "setts": (256, partial(patterns.paving, across=14, down=24, variety=0.09)),
    "grass": (256, patterns.grass),
    "dirt": (256, patterns.dirt),
    "brick": (512, partial(patterns.masonry, across=20, down=64, mortar=0.98, variety=0.17)),
    "stone": (256, partial(patterns.masonry, across=8, down=16, mortar=0.6, variety=0.13)),
    "concrete": (256, partial(patterns.masonry, across=2, down=4, mortar=0.5, variety=0.05)),
    "boards": (128, partial(patterns.masonry, across=26, down=1, mortar=0.55, variety=0.12)),
    "plaster": (256, patterns.plaster),
    "clouds": (512, patterns.clouds),
    "kerb": (64, partial(patterns.bond, across=2, down=1, joint=0.012, mortar=0.55, variety=0.09)),
    "slates": (128, partial(patterns.masonry, across=16, down=16, mortar=0.55, variety=0.14)),
    "bark": (64, patterns.bark),
    "leaves": (64, partial(patterns.mottled, cells=8, depth=0.6, grain=0.15)),
    "storeys": (128, fronts.storeys),
    "letters": (512, lettering.letters),
    "plates": (256, lettering.plates),
    "car_doors": (128, bodywork.doors),
    "headlamp": (32, bodywork.headlamp),
    "grille": (32, bodywork.grille),
    "wire_mesh": (32, bodywork.wire_mesh),
    "face": (64, bodywork.face),
}
# Each one's side, the pictures along that, and how one of those is painted.
_SHEETS: dict[str, tuple[int, int, Callable[[Canvas, int], None]]] = {
    "windows": (512, 8, fronts.window),
    "displays": (512, 8, fronts.display),
    "doors": (128, 4, fronts.door),
    "posters": (512, 8, signs.poster),
    "roundels": (256, 4, signs.roundel),
    "warnings": (128, 4, signs.warning),
    "notices": (512, 8, signs.board),
    "windscreens": (256, 4, bodywork.windscreen),
    "car_windows": (128, 4, bodywork.window),
    "liveries": (256, 4, bodywork.livery),
    "hubs": (128, 4, bodywork.hub),
    "tail_lamps": (64, 4, bodywork.tail_lamp),
    "sprays": (512, 2, foliage.leaves),
    "twigs": (512, 2, foliage.twigs),
}


def from_sheet(name: str, paint: str | None = "sheet") -> Material:
    """A material that shows pictures of a sheet. Its paint's `variant` decides which."""
    count = _SHEETS[name][1]
    return Material(paint=paint, texture=name, cells=(count, count))


def paint_texture(name: str) -> Array:
    if name in _SHEETS:
        side, count, paint = _SHEETS[name]
        (canvas := Canvas(Dice(name), side)).in_cells(count, paint)
    else:
        _TEXTURES[name][1](canvas := Canvas(Dice(name), _TEXTURES[name][0]))
    return canvas.image()
