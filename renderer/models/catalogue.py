"""Every built-in model by name, and the library that a program needs."""

import functools
import io
from collections.abc import Callable, Sequence

import numpy as np

from framegate.renderer.data.archives import digest_of, read_arrays, write_arrays
from framegate.renderer.data.library import Imported, Library, Model
from framegate.renderer.frame import Array
from framegate.renderer.models import distance, furniture, markings, paving, plain, plants, signs
from framegate.renderer.models.buildings import blocks, boundaries
from framegate.renderer.models.occlusion import occluded
from framegate.renderer.models.packing import pack
from framegate.renderer.models.people import body, companions, figures
from framegate.renderer.models.shapes import Dice, Material, Mesh
from framegate.renderer.models.textures.painting import paint_texture
from framegate.renderer.models.vehicles import bicycles, cars, heavy, motorcycles
from framegate.renderer.numeric.cache import cached, keep
from framegate.renderer.numeric.jit import source_digest
from framegate.renderer.spec.look import PHOTO
from framegate.renderer.spec.program import Program
from framegate.renderer.spec.worlds.street import MOST_DASHES, PIECES, SKYLINE_VARIANTS, SURFACES

Builder = Callable[[Dice], list[Mesh]]

_PIECES = len(PIECES)

# What worlds are built from, and in how many variants. These keep their own origins.
_FIXTURES: dict[str, tuple[Builder, int]] = {
    "terrain": (paving.terrain, 1),
    "road": (paving.road, _PIECES),
    "roadside": (paving.roadside, len(SURFACES) * _PIECES),
    "frontage": (paving.frontage, len(SURFACES) * _PIECES),
    "zebra": (markings.zebra, 1),
    "dashed_line": (markings.dashed_line, MOST_DASHES),
    "solid_line": (markings.line((0,)), 1),
    "double_line": (markings.line((-0.12, 0.12)), 1),
    "white_line": (markings.line((0,)), 1),
    "yellow_line": (markings.line((-0.1, 0.1), yellow=True), 1),
    "woods_skyline": (distance.wooded_skyline, SKYLINE_VARIANTS),
    "town_skyline": (distance.town_skyline, SKYLINE_VARIANTS),
    "hillside": (paving.hillside, 1),
    "floor": (paving.floor, 1),
    "wall_slab": (paving.slab("wall", Material(paint="wall", tile_m=5.0)), 1),
    "shelf_slab": (paving.slab("static", Material(paint="metal", gloss=0.2)), 1),
}

_THINGS: dict[str, tuple[Builder, int]] = {
    "person": (body.person, 96),
    "pram_pusher": (companions.pram_pusher, 4),
    "wheelchair_pusher": (companions.wheelchair_pusher, 2),
    "wheelchair_user": (companions.wheelchair_user, 3),
    "bench_sitter": (companions.bench_sitter, 4),
    "cyclist": (bicycles.cyclist, 16),
    "bicycle": (bicycles.bicycle, 3),
    "racked_bicycle": (bicycles.racked_bicycle, 3),
    "motorcyclist": (motorcycles.motorcyclist, 6),
    "motorcycle": (motorcycles.motorcycle, 2),
    "scooter": (motorcycles.scooter, 2),
    "car": (cars.car, 32),
    "van": (cars.van, 10),
    "truck": (heavy.truck, 6),
    "bus": (heavy.bus, 6),
    "house": (blocks.house, 24),
    "shop": (blocks.shop, 32),
    "office": (blocks.office, 16),
    "shed": (blocks.shed, 12),
    "church": (blocks.church, 3),
    "wall": (boundaries.wall, 8),
    "fence": (boundaries.fence, 12),
    "guard_rail": (boundaries.guard_rail, 1),
    "hedge": (plants.hedge, 4),
    "tree": (plants.tree, 8),
    "bare_tree": (plants.bare_tree, 8),
    "conifer": (plants.conifer, 4),
    "bush": (plants.bush, 6),
    "wood": (distance.wood, 6),
    "pole": (furniture.pole, 6),
    "street_lamp": (furniture.street_lamp, 10),
    "utility_pole": (furniture.utility_pole, 2),
    "traffic_light": (signs.traffic_light, 3),
    "sign": (signs.sign, 24),
    "direction_sign": (signs.direction_sign, 8),
    "island_sign": (signs.island_sign, 4),
    "gantry": (signs.gantry, 2),
    "bollard": (furniture.bollard, 8),
    "bin": (furniture.litter_bin, 8),
    "bench": (furniture.bench, 2),
    "board": (furniture.board, 8),
    "billboard": (furniture.billboard, 8),
    "cabinet": (furniture.cabinet, 8),
    "shelter": (furniture.shelter, 3),
    "stall": (furniture.stall, 4),
    "manhole": (markings.manhole, 4),
    "patch": (markings.patch, 8),
    "arrow": (markings.arrow, 8),
    "parking_bay": (markings.parking_bay, 1),
    **{f"plain {name}": (plain.house, 14) for name in ("house", "shop", "office")},
    "plain car": (functools.partial(plain.car, is_van=False), 16),
    "plain van": (functools.partial(plain.car, is_van=True), 6),
    "plain tree": (plain.tree, 6),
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
        builder, count = (_THINGS | _FIXTURES)[name]
        variants = (builder(Dice(name, variant)) for variant in range(count))
        return pack(map(occluded, variants)) if name in _THINGS else pack(variants, centred=False)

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

    built_in = (
        name for name in (*scene.fixtures(), *pools, *people_chosen) if name not in imported
    )
    models = {name: _model(scene.form_of(name)) for name in built_in}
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
