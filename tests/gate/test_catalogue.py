"""gate/record/catalogue.json lists all that is built in. `make catalogue` rewrites it."""

import json

from framegate.gate.record.catalogue import PUBLISHED, hashes_of
from framegate.renderer import Program
from framegate.renderer.models.catalogue import build_library
from framegate.renderer.spec.look import PATTERNS
from framegate.renderer.spec.models import AGES, MODELS, POSTURES
from framegate.renderer.spec.scene import WORLDS


def built_in():
    hashes = {}
    for world in WORLDS:
        names = {"model": MODELS, "age": AGES, "posture": POSTURES}
        every = {key: {"choice": dict.fromkeys(names[key], 1)} for key in names}
        scene = {"world": world, "things": {"all": every}}
        look = {"paints": {"wall": {"pattern": {"choice": dict.fromkeys(PATTERNS, 1)}}}}
        program = Program.model_validate({"scene": scene, "look": look})
        hashes |= hashes_of(build_library(program), world)
    return hashes


def test_all_that_is_built_in_is_published_as_it_is():
    assert json.loads(PUBLISHED.read_bytes()) == built_in(), "if you meant it, run `make catalogue`"


if __name__ == "__main__":
    PUBLISHED.write_text(json.dumps(built_in(), indent=1, sort_keys=True) + "\n")
