"""Every built-in model by name, and the library that a program needs."""

import functools
import io
from collections.abc import Callable, Sequence

import numpy as np

from framegate.renderer.data.archives import digest_of, read_arrays, write_arrays
from framegate.renderer.data.library import Imported, Library, Model
from framegate.renderer.frame import Array
from framegate.renderer.models import (
    bicycles,
    buildings,
    figures,
    furniture,
    paving,
    people,
    plants,
    vehicles,
)
from framegate.renderer.models.packing import pack
from framegate.renderer.models.shapes import Dice, Material, Mesh
from framegate.renderer.models.textures import paint_texture
from framegate.renderer.numeric.cache import cached, keep
from framegate.renderer.numeric.jit import source_digest
from framegate.renderer.spec.look import PHOTO
from framegate.renderer.spec.program import Program

Builder = Callable[[Dice], list[Mesh]]

# What worlds are built from. These keep their own origins.
_FIXTURES: dict[str, Builder] = {
    "terrain": paving.terrain,
    "road": paving.road,
    "side_road": paving.side_road,
    "pavement": paving.pavement,
    "zebra": paving.zebra,
    "dashed_line": paving.line((0,), dash_m=3),
    "solid_line": paving.line((0,)),
    "double_line": paving.line((-0.12, 0.12)),
    "white_line": paving.line((0,)),
    "yellow_line": paving.line((-0.1, 0.1), yellow=True),
    "hillside": paving.hillside,
    "floor": paving.floor,
    "wall_slab": paving.slab("wall", Material(paint="wall", tile_m=2.5)),
    "shelf_slab": paving.slab("static", Material(paint="metal", gloss=0.2)),
}

# How each is built, and in how many variants.
_THINGS: dict[str, tuple[Builder, int]] = {
    "person": (people.person, 128),
    "cyclist": (bicycles.cyclist, 12),
    "bicycle": (bicycles.bicycle, 1),
    "car": (vehicles.car, 16),
    "van": (vehicles.van, 6),
    "truck": (vehicles.truck, 3),
    "bus": (vehicles.bus, 2),
    "house": (buildings.house, 14),
    "shop": (buildings.shop, 16),
    "office": (buildings.office, 8),
    "wall": (buildings.wall, 6),
    "fence": (buildings.fence, 6),
    "hedge": (plants.hedge, 4),
    "tree": (plants.tree, 6),
    "bare_tree": (plants.bare_tree, 5),
    "bush": (plants.bush, 6),
    "pole": (furniture.pole, 6),
    "street_lamp": (furniture.street_lamp, 6),
    "traffic_light": (furniture.traffic_light, 3),
    "sign": (furniture.sign, 12),
    "bollard": (furniture.bollard, 8),
    "bin": (furniture.litter_bin, 8),
    "bench": (furniture.bench, 2),
    "board": (furniture.board, 8),
    "cabinet": (furniture.cabinet, 8),
    "shelter": (furniture.shelter, 3),
    "manhole": (paving.manhole, 4),
    "patch": (paving.patch, 8),
    "arrow": (paving.arrow, 8),
    **figures.BUILDERS,
}


def _in_cache(name: str) -> str:
    return f"models/{source_digest(__name__)}/{name}"


def compressed(digest: str) -> bytes | None:
    """A built model or texture as a release stores it, if the cache has it."""
    return cached(_in_cache(digest))


def _kept(name: str, build: Callable[[], Sequence[Array]]) -> Sequence[Array]:
    """Build once for each version of the sources. It is kept plain by name, and compressed."""
    content = cached(_in_cache(name))
    arrays = read_arrays(io.BytesIO(content)) if content else build()
    if not (content and compressed(digest_of(arrays))):
        np.savez(plain := io.BytesIO(), *arrays)
        keep(_in_cache(digest_of(arrays)), write_arrays(arrays))
        keep(_in_cache(name), plain.getvalue())
    return arrays


@functools.cache
def _model(name: str) -> Model:
    def build() -> Model:
        builder, count = _THINGS.get(name) or (_FIXTURES[name], 1)
        return pack((builder(Dice(name, variant)) for variant in range(count)), name in _THINGS)

    return Model(*_kept(f"model-{name}", build))


@functools.cache
def _texture(name: str) -> Array:
    return _kept(f"texture-{name}", lambda: [paint_texture(name)])[0]


def build_library(program: Program) -> Library:
    """The world's fixtures, and the models and patterns that can be drawn."""
    scene, look = program.scene, program.look
    imported: dict[str, Imported] = {}
    for name, asset in sorted(scene.assets.items()):
        if asset.content is None:
            raise ValueError(f"the asset {name!r} is not loaded; get the program from load_config")
        imported[name] = asset.content

    pools = {name: {name: 1.0} for name in imported}
    for name in sorted({name for group in scene.things.values() for name in group.model.names}):
        joining = {
            n: a.weight for n, a in sorted(scene.assets.items()) if (a.joins or a.label) == name
        }
        pools[name] = {name: 1.0} | joining

    of_people = {n: pool for group in scene.things.values() for n, pool in group.figures().items()}
    people_chosen = sorted({name for pool in of_people.values() for name in pool})

    built_in = (name for name in (*scene.FIXTURES, *pools, *people_chosen) if name not in imported)
    models = {name: _model(name) for name in built_in}
    patterns = {name for _, paint in look.paints for name in paint.pattern.names} - {PHOTO}
    names = {
        "plain",
        "clouds",
        *patterns,
        *(str(n) for model in models.values() for n in model.textures),
    }
    textures = {name: _texture(name) for name in sorted(names)}
    for name, content in imported.items():
        models[name] = content.model
        textures |= content.textures
    for keys, pictures in sorted(look.pictures().items()):
        if pictures.content is None:
            raise ValueError(
                f"look.{'.'.join(keys)} is not loaded; get the program from load_config"
            )
        textures |= pictures.content
    ids, classes = program.class_table.ids, program.model_classes()
    labels = {name: ids[classes[name]] for name in models if name in classes}
    if "person" in labels:
        labels |= dict.fromkeys(people_chosen, labels["person"])
    return Library(models, textures, pools | dict(sorted(of_people.items())), labels)
