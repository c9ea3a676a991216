"""gate/record/catalogue.json lists all that is built in. `make catalogue` rewrites it."""

import itertools
import json

from framegate.gate.record.catalogue import PUBLISHED, hashes_of
from framegate.renderer import Program
from framegate.renderer.models.catalogue import build_library
from framegate.renderer.spec.look import PATTERNS
from framegate.renderer.spec.models import AGES, MODELS, POSTURES
from framegate.renderer.spec.scene import WORLDS
from framegate.renderer.spec.worlds.street import SKYLINES


def built_in():
    hashes = {}
    for world, detail in itertools.product(WORLDS, ("full", "plain")):
        names = {"model": MODELS, "age": AGES, "posture": POSTURES}
        every = {key: {"choice": dict.fromkeys(names[key], 1)} for key in names}
        scene = {"world": world, "detail": detail, "things": {"all": every}}
        scene |= {"skyline": {"choice": dict.fromkeys(SKYLINES, 1)}} if world == "street" else {}
        look = {"paints": {"wall": {"pattern": {"choice": dict.fromkeys(PATTERNS, 1)}}}}
        program = Program.model_validate({"scene": scene, "look": look})
        hashes |= hashes_of(build_library(program), program.scene)
    return hashes


def test_all_that_is_built_in_is_published_as_it_is():
    assert json.loads(PUBLISHED.read_bytes()) == built_in(), "if you meant it, run `make catalogue`"


if __name__ == "__main__":
    PUBLISHED.write_text(json.dumps(built_in(), indent=1, sort_keys=True) + "\n")
