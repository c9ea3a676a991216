"""Renders and gates seeded random programs, and some at the limits. Exits 1 if one is refused.

Run with NUMBA_BOUNDSCHECK=1, a kernel that indexes out of bounds raises instead of corrupting.
"""

import json
import sys
from pathlib import Path

from framegate.bench.alarms.configs import random_config
from framegate.bench.alarms.scenarios import runnable
from framegate.factory import load_config
from framegate.gate.clause import Declared
from framegate.gate.clauses import clauses_for
from framegate.gate.judge import Gate, Inspection
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.data.stack import Stack

# A proper face, a point, a line, a sliver, and the first face again.
SCRAP = """\
v 0 0 0\nv 1 0 0\nv 0 1 1\nv 2 0 0\nv 1 0.0002 1
f 1 2 3\nf 1 1 1\nf 1 2 4\nf 1 5 3\nf 3 2 1
"""
SCRAPS = {"count": 30, "model": "scrap", "zone": "road", "along_m": {"uniform": [-4, 9]}}
AT_THE_LIMITS = [
    {"camera": {"width": 1, "height": 1}},
    {"camera": {"width": 8192, "height": 1, "fov_deg": 150}},
    {"camera": {"width": 1, "height": 2000, "fov_deg": 150, "samples": 1}},
    {"camera": {"width": 65, "height": 5, "fx_px": 1e6, "cx_px": -8192, "cy_px": 8192}},
    {"camera": {"height_m": 0.2, "across": -1, "pitch_deg": 90, "roll_deg": 180}},
    {"camera": {"height_m": 100, "pitch_deg": -90}, "sensor": {"blur_px": 4}},
    {"look": {"shadow_texels": 9, "light": {"day": {"sun_elevation_deg": 90}}}},
    {"look": {"light": {"day": {"sun_elevation_deg": 1, "shadow_blur_m": 0.01}}}},
    {"extends": "yard", "scene": {"length_m": 0.5, "walls": 4, "shelves": 12, "slope_deg": 30}},
    {"extends": "yard", "scene": {"length_m": 400, "width_m": 400, "camera_distance_m": 0}},
    {"scene": {"things": {"people": {"count": 1000, "scale": 0.1}, "few": {"count": 0}}}},
    {
        "scene": {
            "things": {"scraps": SCRAPS | {"heading_deg": {"uniform": [0, 360]}}},
            "assets": {"scrap": {"file": "scrap.obj", "label": "person", "height_m": 1.4}},
        }
    },
]


def refusals(path):
    program = load_config(path, ["labels.normals=true", "labels.range_map=true"]).program
    renderer = StreetRenderer(program)
    declared = Declared(program.provides(), program, renderer.library, classes=program.class_table)
    inspection = Inspection(Gate(clauses_for(declared), declared))
    inspection.add(Stack.of(range(3), [renderer.render(Seeds(n, n, n)) for n in range(3)]))
    return [r for r in inspection.finish(0, 3).results if r.status == "fail"]


def main(folder):
    (folder / "scrap.obj").write_text(SCRAP)
    small = {"width": 97, "height": 41}
    configs = [config | {"camera": small | config.get("camera", {})} for config in AT_THE_LIMITS]
    failures = 0
    random = [random_config(seed)[1] for seed in range(16)]
    for document in random:
        runnable(document, folder / "program.yaml")
    for config in configs + random:
        (folder / "program.yaml").write_text(json.dumps(config))
        for result in refusals(folder / "program.yaml"):
            print(config, result, sep="\n")
            failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
